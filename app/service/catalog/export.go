package catalog

import (
	"context"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/resource"
)

// Export writes a workflow's latest version as a file in the given format.
func (c *Catalog) Export(ctx context.Context, w Workflow, as format.Format) (format.Exported, error) {
	r, err := c.Latest(ctx, w.Tenant, w.Entry)
	if err != nil {
		return format.Exported{}, err
	}
	return format.Export(r, w.ID.String(), w.Latest.Version, as)
}

// ExportYAML writes the latest version of a resource of any kind as a file.
func (c *Catalog) ExportYAML(ctx context.Context, tenant access.Tenant, e Entry) (format.Exported, error) {
	r, err := c.Latest(ctx, tenant, e)
	if err != nil {
		return format.Exported{}, err
	}
	text, err := format.YAML(format.Document(r))
	if err != nil {
		return format.Exported{}, err
	}
	return format.Exported{Name: e.Name + ".yaml", ContentType: "application/yaml", Data: []byte(text)}, nil
}

// Latest returns a resource as it was last saved, without its secret.
func (c *Catalog) Latest(ctx context.Context, tenant access.Tenant, e Entry) (*resource.Resource, error) {
	return c.reader(tenant).latest(ctx, e)
}

func (r reader) latest(ctx context.Context, e Entry) (*resource.Resource, error) {
	version, err := r.version(ctx, e.Latest.VersionID)
	if err != nil {
		return nil, err
	}
	return &resource.Resource{
		Kind:        e.Kind,
		Name:        e.Name,
		Alias:       e.Alias,
		Title:       e.Title,
		Description: e.Description,
		Tags:        e.Tags,
		Spec:        version.Spec,
		Workflow:    version.Workflow,
	}, nil
}

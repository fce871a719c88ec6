package catalog

import (
	"context"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/resource"
	"millrace/db"
)

// Export writes a workflow's latest version as a file.
func (c *Catalog) Export(ctx context.Context, w Workflow, as format.Format) (format.Exported, error) {
	r, err := c.latest(ctx, c.queries, w.Tenant, w.Entry)
	if err != nil {
		return format.Exported{}, err
	}
	return format.Export(r, w.ID.String(), w.Latest.Version, as)
}

// ExportYAML writes the latest version of any resource as a file.
func (c *Catalog) ExportYAML(ctx context.Context, tenant access.Tenant, e Entry) (format.Exported, error) {
	r, err := c.Latest(ctx, tenant, e)
	if err != nil {
		return format.Exported{}, err
	}
	text, err := format.YAML(format.Document(r))
	return format.Exported{Name: e.Name + ".yaml", ContentType: "application/yaml", Data: []byte(text)}, err
}

// Latest reads a resource as it was last saved.
func (c *Catalog) Latest(ctx context.Context, tenant access.Tenant, e Entry) (*resource.Resource, error) {
	return c.latest(ctx, c.queries, tenant, e)
}

func (c *Catalog) latest(ctx context.Context, q *db.Queries, tenant access.Tenant, e Entry) (*resource.Resource, error) {
	v, err := c.versions.load(ctx, q, tenant.ID, e.Latest.VersionID)
	if err != nil {
		return nil, err
	}
	return &resource.Resource{Kind: e.Kind, Name: e.Name, Alias: e.Alias, Title: e.Title, Description: e.Description, Tags: e.Tags, Spec: v.Spec, Workflow: v.Workflow}, nil
}

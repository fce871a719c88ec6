package catalog

import (
	"context"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/secret"
	"millrace/app/value"
	"millrace/db"
)

// Resolve returns a resource for a step to use, secret and all. For a Model, no name means the default.
func (c *Catalog) Resolve(ctx context.Context, tenantID int64, kind, name string) (resource.Stored, error) {
	if kind == resource.KindModel && name == "" {
		return c.defaultModel(ctx, tenantID)
	}
	entry, err := c.Get(ctx, access.Tenant{ID: tenantID}, kind, name)
	if err != nil {
		return resource.Stored{}, err
	}
	version, err := c.Version(ctx, tenantID, entry.VersionID)
	if err != nil {
		return resource.Stored{}, err
	}
	plain, err := c.Secret(entry)
	return resource.Stored{Name: entry.Name, Spec: version.Spec, Secret: plain}, err
}

// defaultModel is the one most recently saved as the default, or the only one there is.
func (c *Catalog) defaultModel(ctx context.Context, tenantID int64) (resource.Stored, error) {
	rows, err := c.queries.ModelSpecs(ctx, tenantID)
	if err != nil {
		return resource.Stored{}, err
	}
	for _, row := range rows {
		spec, err := value.JSON(row.Spec).Object()
		if err != nil || spec.Bool("default") || len(rows) == 1 {
			return resource.Stored{Name: row.Name, Spec: spec}, err
		}
	}
	return resource.Stored{}, problem.New(problem.NotFound, "There is no default model. Apply a Model with default: true, or name one in the Agent.")
}

// Secret decrypts an entry's secret; "" if it has none.
func (c *Catalog) Secret(entry Entry) (string, error) {
	return c.key.Open(entry.sealed, entry.ID[:])
}

// RotateSecret gives a workflow a new secret. The previous one stops working at once.
func (c *Catalog) RotateSecret(ctx context.Context, w *Workflow) (string, error) {
	plain := secret.Random()
	w.sealed = c.key.Seal(plain, w.ID[:])
	return plain, c.queries.SetSecret(ctx, db.SetSecretParams{TenantID: w.Tenant.ID, ID: w.ID, Secret: w.sealed})
}

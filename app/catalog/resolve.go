package catalog

import (
	"cmp"
	"context"
	"time"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/secret"
	"millrace/db"
)

// Resolve returns a resource for a step to use, secret and all. For a Model, no name means the default.
// It is as it was at a time, so that a step keeps the definitions that it began with; with none, as it is now.
// A credential and a workflow always are, since a changed key must take effect.
func (c *Catalog) Resolve(ctx context.Context, tenantID int64, kind, name string, at time.Time) (resource.Stored, error) {
	if kind == resource.KindModel && name == "" {
		return c.defaultModel(ctx, tenantID, cmp.Or(at, time.Now().AddDate(1, 0, 0)))
	}
	entry, err := c.Get(ctx, access.Tenant{ID: tenantID}, kind, name)
	if err == nil {
		err = entry.unreviewed()
	}
	if err == nil && !at.IsZero() && entry.UpdatedAt.After(at) && kind != resource.KindCredential && kind != resource.KindWorkflow {
		var ids []int64
		if ids, err = c.queries.VersionsAt(ctx, db.VersionsAtParams{TenantID: tenantID, Kind: kind, Name: entry.Name, At: at}); len(ids) > 0 {
			entry.VersionID = ids[0]
		}
	}
	if err != nil {
		return resource.Stored{}, err
	}
	version, err := c.Version(ctx, tenantID, entry.VersionID)
	if err != nil {
		return resource.Stored{}, err
	}
	plain, err := c.Secret(entry)
	return resource.Stored{Name: entry.Name, Description: entry.Description, Spec: version.Spec, Secret: plain, Workflow: version.Workflow}, err
}

// defaultModel is the one most recently saved as the default, or the only one there is.
func (c *Catalog) defaultModel(ctx context.Context, tenantID int64, at time.Time) (resource.Stored, error) {
	ids, err := c.queries.VersionsAt(ctx, db.VersionsAtParams{TenantID: tenantID, Kind: resource.KindModel, At: at})
	if err != nil || len(ids) == 0 {
		return resource.Stored{}, cmp.Or(err, resource.ErrNoModels)
	}
	for _, id := range ids {
		version, err := c.Version(ctx, tenantID, id)
		if err != nil {
			return resource.Stored{}, err
		}
		if version.Spec.Bool("default") || len(ids) == 1 {
			return resource.Stored{Name: version.Name, Spec: version.Spec}, nil
		}
	}
	return resource.Stored{}, problem.New(problem.NotFound, "There are several Models, and none is the default. Set default: true on one, or name one in the step or its Agent.")
}

// Secret decrypts an entry's secret; "" if it has none.
func (c *Catalog) Secret(entry Entry) (string, error) {
	return c.key.Open(entry.sealed, entry.ID[:])
}

// RotateSecret gives a workflow a new secret. The previous one stops working at once.
func (c *Catalog) RotateSecret(ctx context.Context, caller access.Caller, w *Workflow) (string, error) {
	plain := secret.Random()
	w.sealed = c.key.Seal(plain, w.ID[:])
	return plain, c.inTransaction(ctx, caller, func(s saver) error {
		return cmp.Or(s.queries.SetSecret(ctx, db.SetSecretParams{TenantID: w.Tenant.ID, ID: w.ID, Secret: w.sealed}), s.record(ctx, w.Entry, "rotate", "The webhook's secret"))
	})
}

package catalog

import (
	"cmp"
	"context"
	"time"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

// Resolve returns a resource for a step to use, secret and all. For a Model, no name means the default.
// It is as it was at a time, so that a step keeps the definitions that it began with; with none, as it is now.
// A credential and a workflow always are, since a changed key must take effect.
func (c *Catalog) Resolve(ctx context.Context, tenantID int64, kind, name string, at time.Time) (resource.Stored, error) {
	if kind == resource.KindModel && name == "" {
		return c.defaultModel(ctx, c.queries, tenantID, at)
	}
	entry, err := c.Get(ctx, access.Tenant{ID: tenantID}, kind, name)
	if err == nil {
		err = entry.Unreviewed()
	}
	if entry.Idle && kind == resource.KindModel {
		// A step's model may also be an id at the default server. A new Model of that name must not get in its way.
		err = problem.New(problem.NotFound, "%v", err)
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

package catalog

import (
	"context"
	"fmt"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

// Delete removes a resource that nothing uses. It refuses one whose kind is Archivable.
func (c *Catalog) Delete(ctx context.Context, caller access.Caller, kind, ref string) error {
	e, err := c.Get(ctx, caller.Tenant, kind, ref)
	if err != nil {
		return err
	}
	if err := caller.Require(e.kind().WritePermission()); err != nil {
		return err
	}
	if e.kind().Archivable {
		return problem.New(problem.Conflict, "A %s is kept for the sake of its runs. Archive it instead.", e.kind().Singular)
	}
	return c.withTenantLock(ctx, caller, func(w writer) error {
		if err := w.checkUnused(ctx, e, "deleted"); err != nil {
			return err
		}
		if kind == resource.KindModel {
			return w.deleteModel(ctx, e)
		}
		return w.delete(ctx, e)
	})
}

func (w writer) delete(ctx context.Context, e Entry) error {
	if err := w.queries.DeleteDraftsOf(ctx, db.DeleteDraftsOfParams{TenantID: w.tenant.ID, ResourceID: e.ID}); err != nil {
		return fmt.Errorf("delete the drafts of %s: %w", e.Name, err)
	}
	if err := w.queries.DeleteResource(ctx, db.DeleteResourceParams{TenantID: w.tenant.ID, ID: e.ID}); err != nil {
		return fmt.Errorf("delete %s: %w", e.Name, err)
	}
	return w.auditResource(ctx, e, "delete", "%s", e.Title)
}

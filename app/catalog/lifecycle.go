package catalog

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"millrace/app/access"
	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

func archived(name string) error {
	return problem.New(problem.Conflict, "The workflow %q is archived. Restore it to use it again.", name)
}

// SetEnabled turns a workflow's triggers on or off.
func (c *Catalog) SetEnabled(ctx context.Context, tenant access.Tenant, ref string, enabled bool) (Entry, error) {
	entry, err := c.Get(ctx, tenant, resource.KindWorkflow, ref)
	if err != nil {
		return entry, err
	}
	if entry.Enabled = enabled; enabled && entry.Archived {
		return entry, archived(entry.Name)
	}
	return entry, c.queries.SetEnabled(ctx, db.SetEnabledParams{TenantID: tenant.ID, ID: entry.ID, Enabled: enabled})
}

// SetArchived retires a workflow that no other calls, or restores one, still disabled. Runs that have started go on.
func (c *Catalog) SetArchived(ctx context.Context, tenant access.Tenant, ref string, archive bool) (Entry, error) {
	entry, err := c.Get(ctx, tenant, resource.KindWorkflow, ref)
	if err != nil {
		return entry, err
	}
	entry.Archived, entry.Enabled = archive, entry.Enabled && !archive
	set := func(q *db.Queries) error {
		return q.SetArchived(ctx, db.SetArchivedParams{TenantID: tenant.ID, ID: entry.ID, Archived: archive})
	}
	if !archive {
		return entry, set(c.queries)
	}
	return entry, c.ifUnused(ctx, tenant, entry, "archived", set)
}

// Delete removes a resource that nothing uses. A workflow is archived instead, since its runs need it.
func (c *Catalog) Delete(ctx context.Context, caller access.Caller, kind, ref string) error {
	entry, err := c.Get(ctx, caller.Tenant, kind, ref)
	if err = cmp.Or(err, caller.Require(ToChange(kind))); err != nil {
		return err
	}
	if kind == resource.KindWorkflow {
		return problem.New(problem.Conflict, "A workflow is kept for the sake of its runs. Archive it instead.")
	}
	return c.ifUnused(ctx, caller.Tenant, entry, "deleted", func(q *db.Queries) error {
		return cmp.Or(q.DeleteDraftsOf(ctx, db.DeleteDraftsOfParams{TenantID: caller.Tenant.ID, ResourceID: entry.ID}),
			q.DeleteResource(ctx, db.DeleteResourceParams{TenantID: caller.Tenant.ID, ID: entry.ID}))
	})
}

// ToChange is the permission that a kind of resource needs.
func ToChange(kind string) access.Permission {
	if kind == resource.KindCredential {
		return access.Administer
	}
	return access.Write
}

func (c *Catalog) ifUnused(ctx context.Context, tenant access.Tenant, entry Entry, verb string, do func(*db.Queries) error) error {
	return pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.LockTenant(ctx, tenant.ID); err != nil {
			return err
		}
		users, err := usersOf(ctx, q, tenant, entry)
		if err != nil {
			return err
		} else if users == nil {
			return do(q)
		}
		names := make([]string, len(users))
		for i, user := range users {
			names[i] = user.Name
		}
		return problem.New(problem.Conflict, "%q can't be %s while it is used by %s. Change that first.", entry.Name, verb, problem.Names(names))
	})
}

// UsersOf lists the other resources that name one, apart from archived workflows.
func (c *Catalog) UsersOf(ctx context.Context, tenant access.Tenant, entry Entry) ([]Entry, error) {
	return usersOf(ctx, c.queries, tenant, entry)
}

func usersOf(ctx context.Context, q *db.Queries, tenant access.Tenant, entry Entry) (users []Entry, _ error) {
	alias := value.Encode(cmp.Or(entry.Alias, entry.Name))
	if entry.Name == workflow.SearchCredential {
		alias = value.Encode(workflow.WebSearch) // That uses it without naming it.
	}
	rows, err := q.SpecsThatMention(ctx, db.SpecsThatMentionParams{TenantID: tenant.ID, Name: entry.Name, ID: entry.ID.String(), Alias: string(alias)})
	for _, row := range rows {
		spec, err := value.JSON(row.Spec).Object()
		if err != nil {
			return nil, fmt.Errorf("read %s %s: %w", row.Kind, row.Name, err)
		}
		uses := false
		(&resource.Resource{Kind: row.Kind}).SetSpec(spec, field.Checker{List: &problem.List{}, Uses: func(kind, name string) {
			uses = uses || kind == entry.Kind && (name == entry.Name || name == entry.Alias || name == entry.ID.String())
		}})
		if uses && (row.Kind != entry.Kind || row.Name != entry.Name) {
			users = append(users, Entry{Kind: row.Kind, Name: row.Name, Title: row.Title})
		}
	}
	return users, err
}

// Duplicate saves a copy of a workflow under a name of its own, not enabled.
func (c *Catalog) Duplicate(ctx context.Context, caller access.Caller, w Workflow) (Entry, error) {
	twin := w.current()
	twin.Name, twin.Alias = twin.Name[:min(len(twin.Name), 56)]+"-copy", ""
	if twin.Title != "" {
		twin.Title += " (copy)"
	}
	entries, err := c.saveAll(ctx, caller, []*resource.Resource{twin}, saver.saveBeside)
	return entries[0], err
}

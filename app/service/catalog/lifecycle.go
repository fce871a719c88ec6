package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

func archived(name string) error {
	return problem.New(problem.Conflict, "The workflow %q is archived. Restore it to use it again.", name)
}

// SetEnabled turns a workflow's triggers on or off.
func (c *Catalog) SetEnabled(ctx context.Context, caller access.Caller, ref string, enabled bool) (Entry, error) {
	verb := "disable"
	if enabled {
		verb = "enable"
	}
	return c.setState(ctx, caller, ref, verb, func(_ saver, e *Entry) error {
		if e.Enabled = enabled; enabled && e.Archived {
			return archived(e.Name)
		}
		return nil
	})
}

// SetArchived retires a workflow that no other calls, or restores one, still disabled. Runs that have started go on.
func (c *Catalog) SetArchived(ctx context.Context, caller access.Caller, ref string, archive bool) (Entry, error) {
	verb := "restore"
	if archive {
		verb = "archive"
	}
	return c.setState(ctx, caller, ref, verb, func(s saver, e *Entry) error {
		if e.Archived, e.Enabled = archive, e.Enabled && !archive; archive {
			return s.checkUnused(ctx, *e, "archived")
		}
		return nil
	})
}

func (c *Catalog) setState(ctx context.Context, caller access.Caller, ref, verb string, change func(saver, *Entry) error) (e Entry, _ error) {
	err := c.inTurn(ctx, caller, func(s saver) error {
		old, err := get(ctx, s.queries, caller.Tenant, resource.KindWorkflow, ref)
		if e = old; err == nil {
			err = change(s, &e)
		}
		if err != nil || e.Enabled == old.Enabled && e.Archived == old.Archived {
			return err
		}
		return cmp.Or(s.queries.SetState(ctx, db.SetStateParams{TenantID: caller.Tenant.ID, ID: e.ID, Enabled: e.Enabled, Archived: e.Archived}), s.changed(ctx, e), s.record(ctx, e, verb, ""))
	})
	return e, err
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
	return c.inTurn(ctx, caller, func(s saver) error {
		if err := s.checkUnused(ctx, entry, "deleted"); err != nil {
			return err
		}
		if kind != resource.KindModel {
			return s.delete(ctx, entry)
		}
		if err := s.checkModelNotHeld(ctx, entry); err != nil {
			return err
		}
		before, err := s.defaultModelName(ctx, s.queries, caller.Tenant)
		if err != nil {
			return err
		}
		if err := s.delete(ctx, entry); err != nil {
			return err
		}
		return s.checkDefaultStays(ctx, entry, before)
	})
}

func (s saver) delete(ctx context.Context, e Entry) error {
	if err := s.queries.DeleteDraftsOf(ctx, db.DeleteDraftsOfParams{TenantID: s.caller.Tenant.ID, ResourceID: e.ID}); err != nil {
		return fmt.Errorf("delete the drafts of %s: %w", e.Name, err)
	}
	if err := s.queries.DeleteResource(ctx, db.DeleteResourceParams{TenantID: s.caller.Tenant.ID, ID: e.ID}); err != nil {
		return fmt.Errorf("delete %s: %w", e.Name, err)
	}
	return s.record(ctx, e, "delete", "%s", e.Title)
}

// ToChange is the permission that a kind of resource needs.
func ToChange(kind string) access.Permission {
	if kind == resource.KindCredential {
		return access.Administer
	}
	return access.Write
}

func (s saver) checkUnused(ctx context.Context, entry Entry, verb string) error {
	if guarded, err := s.guardedBy(ctx, entry); err != nil || guarded != nil {
		return cmp.Or(err, error(problem.New(problem.Conflict, "%q can't be %s while it is the gate of %s. Remove that first.", entry.Name, verb, problem.Names(guarded))))
	}
	users, err := usersOf(ctx, s.queries, s.caller.Tenant, entry)
	users = slices.DeleteFunc(users, func(user Entry) bool {
		return entry.Kind == resource.KindWorkflow && user.Kind == resource.KindEvaluation
	})
	if err != nil || len(users) == 0 {
		return err
	}
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = user.Name
	}
	return problem.New(problem.Conflict, "%q can't be %s while it is used by %s. Change that first.", entry.Name, verb, problem.Names(names))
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
		uses, err := entry.isNamedIn(row.Kind, value.JSON(row.Spec))
		if err != nil {
			return nil, fmt.Errorf("read %s %s: %w", row.Kind, row.Name, err)
		}
		if uses && (row.Kind != entry.Kind || row.Name != entry.Name) {
			users = append(users, Entry{Kind: row.Kind, Name: row.Name, Title: row.Title})
		}
	}
	return slices.CompactFunc(users, func(a, b Entry) bool { return a.Kind == b.Kind && a.Name == b.Name }), err
}

// isNamedIn reports whether a stored spec of some kind uses the resource.
func (e Entry) isNamedIn(specKind string, stored value.JSON) (named bool, _ error) {
	spec, err := stored.Object()
	if err != nil {
		return false, err
	}
	(&resource.Resource{Kind: specKind}).SetSpec(spec, field.Checker{List: &problem.List{}, Uses: func(kind, name string) {
		named = named || kind == e.Kind && slices.Contains(e.names(), name)
	}})
	return named, nil
}

// checkModelNotHeld keeps a Model that an earlier version can still ask. A step that names any other kind of
// resource fails once that is gone, but it would take a Model's name for an id at the default model's server.
func (s saver) checkModelNotHeld(ctx context.Context, model Entry) error {
	params := db.HeldSpecsThatMentionParams{TenantID: s.caller.Tenant.ID, Name: model.Name, ID: model.ID.String()}
	rows, err := s.queries.HeldSpecsThatMention(ctx, params)
	if err != nil {
		return fmt.Errorf("list the versions that may ask %s: %w", model.Name, err)
	}
	for _, row := range rows {
		named, err := model.isNamedIn(resource.KindWorkflow, value.JSON(row.Spec))
		if err != nil {
			return fmt.Errorf("read version %d of %s: %w", row.Number, row.Name, err)
		}
		if !named {
			continue
		}
		user := fmt.Sprintf("version %d of %q", row.Number, row.Name)
		if row.Number == 0 {
			user = fmt.Sprintf("a draft of %q", row.Name)
		}
		return problem.New(problem.Conflict, "%q can't be deleted while it is used by %s, which has an unfinished run or is in an environment. "+
			"Let its runs end or cancel them, and promote another version.", model.Name, user)
	}
	return nil
}

// Duplicate saves a copy of a workflow under a name of its own, not enabled.
func (c *Catalog) Duplicate(ctx context.Context, caller access.Caller, w Workflow) (Entry, error) {
	twin, err := c.Latest(ctx, caller.Tenant, w.Entry)
	if err != nil {
		return Entry{}, err
	}
	twin.Name, twin.Alias = twin.Name[:min(len(twin.Name), 56)]+"-copy", ""
	if twin.Title != "" {
		twin.Title += " (copy)"
	}
	entries, err := c.saveAll(ctx, caller, []*resource.Resource{twin}, saver.saveBeside)
	return entries[0], err
}

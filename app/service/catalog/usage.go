package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// UsersOf lists the other resources that refer to one, apart from archived workflows.
// The entries have only their Kind, Name and Title.
func (c *Catalog) UsersOf(ctx context.Context, tenant access.Tenant, entry Entry) ([]Entry, error) {
	return c.reader(tenant).usersOf(ctx, entry)
}

func (r reader) usersOf(ctx context.Context, entry Entry) ([]Entry, error) {
	alias := cmp.Or(entry.Alias, entry.Name)
	if entry.Name == workflow.SearchCredential {
		alias = workflow.WebSearch // That tool uses the credential without naming it.
	}
	// The query searches the specs as text, so each of its rows has to be confirmed.
	rows, err := r.queries.SpecsThatMention(ctx, db.SpecsThatMentionParams{
		TenantID: r.tenant.ID,
		Name:     entry.Name,
		ID:       entry.ID.String(),
		Alias:    string(value.Encode(alias)),
	})
	if err != nil {
		return nil, fmt.Errorf("list the specs that mention %s: %w", entry.Name, err)
	}
	var users []Entry
	for _, row := range rows {
		uses, err := refersTo(row.Kind, value.JSON(row.Spec), entry)
		if err != nil {
			return nil, fmt.Errorf("read %s %s: %w", row.Kind, row.Name, err)
		}
		user := Entry{Kind: row.Kind, Name: row.Name, Title: row.Title}
		if uses && !sameResource(user, entry) {
			users = append(users, user)
		}
	}
	// A resource has two rows, side by side, if its latest version is not its live one.
	return slices.CompactFunc(users, sameResource), nil
}

func sameResource(a, b Entry) bool { return a.Kind == b.Kind && a.Name == b.Name }

// refersTo reports whether a stored spec of the given kind refers to target.
func refersTo(specKind string, stored value.JSON, target Entry) (bool, error) {
	spec, err := stored.Object()
	if err != nil {
		return false, err
	}
	found := false
	resource.KindOf(specKind).EachReference(spec, func(kind, name string) {
		if kind == target.Kind && slices.Contains(target.references(), name) {
			found = true
		}
	})
	return found, nil
}

// checkUnused returns an error if a resource is a gate, or is used by anything but its own tests.
// verb says what can't be done to it then, such as "deleted".
func (r reader) checkUnused(ctx context.Context, entry Entry, verb string) error {
	guarded, err := r.environmentsGuardedBy(ctx, entry)
	if err != nil {
		return err
	}
	if len(guarded) > 0 {
		return problem.New(problem.Conflict,
			"%q can't be %s while it is the gate of %s. Remove that first.", entry.Name, verb, problem.Names(guarded))
	}
	users, err := r.usersOf(ctx, entry)
	if err != nil {
		return err
	}
	var names []string
	for _, user := range users {
		if user.kind().Tests != entry.Kind {
			names = append(names, user.Name)
		}
	}
	if len(names) > 0 {
		return problem.New(problem.Conflict,
			"%q can't be %s while it is used by %s. Change that first.", entry.Name, verb, problem.Names(names))
	}
	return nil
}

package account

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

var errLastAdmin = problem.New(problem.Conflict, "This is the only admin, so nobody could manage people afterwards. Make someone else an admin first.")

// Member is a person in a tenant.
type Member struct {
	ID    uuid.UUID
	Email string
	Role  access.Role
	// FromGroups is set if the role is worked out again at each single sign-on.
	FromGroups bool
}

// Members lists a tenant's by address.
func (a *Accounts) Members(ctx context.Context, tenant access.Tenant) ([]Member, error) {
	return members(ctx, a.queries, tenant)
}

func members(ctx context.Context, q *db.Queries, tenant access.Tenant) ([]Member, error) {
	rows, err := q.ListMembers(ctx, tenant.ID)
	all := make([]Member, len(rows))
	for i, row := range rows {
		all[i] = Member{row.ID, row.Email, access.Role(row.Role), row.FromGroups}
	}
	return all, err
}

// SetRole changes the role of a member, who is named by id or address.
func (a *Accounts) SetRole(ctx context.Context, caller access.Caller, ref string, role access.Role) (Member, error) {
	return a.changeMember(ctx, caller, ref, role, func(*db.Queries, Member) error {
		var problems problem.List
		checkRole(role, &problems)
		return problems.Err("The role was not changed.")
	})
}

// Remove takes a person out of the tenant, with their tokens. An account goes with its last tenant.
func (a *Accounts) Remove(ctx context.Context, caller access.Caller, ref string) (Member, error) {
	return a.changeMember(ctx, caller, ref, "", func(q *db.Queries, m Member) error { return q.DeleteUserIfAlone(ctx, m.ID) })
}

func (a *Accounts) changeMember(ctx context.Context, caller access.Caller, ref string, role access.Role, then func(*db.Queries, Member) error) (m Member, _ error) {
	err := a.inTurn(ctx, caller.Tenant, func(q *db.Queries) error {
		all, err := members(ctx, q, caller.Tenant)
		i := slices.IndexFunc(all, func(m Member) bool { return m.ID.String() == ref || m.Email == normalize(ref) })
		if err != nil || i < 0 {
			return cmp.Or[error](err, problem.New(problem.NotFound, "There is no such person here. Check the list of people."))
		}
		m = all[i]
		m.Role = role
		err = setRole(ctx, q, caller, m)
		return cmp.Or(then(q, m), err)
	})
	return m, err
}

// setRole adds a member, changes one, or with no role removes one. The tenant must be locked.
func setRole(ctx context.Context, q *db.Queries, by access.Caller, m Member) error {
	all, err := members(ctx, q, by.Tenant)
	var was access.Role
	otherAdmins := false
	for _, other := range all {
		if other.ID == m.ID {
			was = other.Role
		} else if other.Role == access.Admin {
			otherAdmins = true
		}
	}
	switch {
	case err != nil || was == m.Role:
		return err
	case was == access.Admin && !otherAdmins:
		return errLastAdmin
	}
	entry := audit.Did(by, "person.role", m.Email, "From %s to %s", was, m.Role)
	if m.Role == "" {
		entry, err = audit.Did(by, "person.remove", m.Email, "Was %s", was), q.DeleteMembership(ctx, db.DeleteMembershipParams{TenantID: by.Tenant.ID, UserID: m.ID})
	} else {
		err = q.SaveMembership(ctx, db.SaveMembershipParams{UserID: m.ID, OrganizationID: by.Tenant.OrganizationID, TenantID: by.Tenant.ID, Role: string(m.Role), FromGroups: m.FromGroups})
	}
	if was == "" {
		entry = audit.Did(by, "person.add", m.Email, "As %s", m.Role)
	}
	// A link that a former admin made would be their way back in.
	return cmp.Or(err, q.DeleteInvitationsOf(ctx, db.DeleteInvitationsOfParams{TenantID: by.Tenant.ID, UserID: m.ID, Email: m.Email}),
		audit.Record(ctx, q, entry), live.Send(ctx, q, live.AccessChanged))
}

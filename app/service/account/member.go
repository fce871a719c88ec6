package account

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

// noRole stands for somebody who is not a member.
const noRole access.Role = ""

var errLastAdmin = problem.New(problem.Conflict,
	"This is the only admin, so nobody could manage people afterwards. Make someone else an admin first.")

// Member is a person in a tenant.
type Member struct {
	ID    uuid.UUID
	Email string
	Role  access.Role
	// FromGroups is set if the role comes from the person's groups, and is worked out again at each single sign-on.
	FromGroups bool
}

// Members lists a tenant's members in the order of their e-mail addresses.
func (a *Accounts) Members(ctx context.Context, tenant access.Tenant) ([]Member, error) {
	return listMembers(ctx, a.queries, tenant)
}

func listMembers(ctx context.Context, q *db.Queries, tenant access.Tenant) ([]Member, error) {
	rows, err := q.ListMembers(ctx, tenant.ID)
	if err != nil {
		return nil, fmt.Errorf("list members: %w", err)
	}
	members := make([]Member, len(rows))
	for i, row := range rows {
		members[i] = Member{ID: row.ID, Email: row.Email, Role: access.Role(row.Role), FromGroups: row.FromGroups}
	}
	return members, nil
}

// findMember finds a member by their id or e-mail address.
func findMember(ctx context.Context, q *db.Queries, tenant access.Tenant, ref string) (Member, error) {
	members, err := listMembers(ctx, q, tenant)
	if err != nil {
		return Member{}, err
	}
	for _, m := range members {
		if m.ID.String() == ref || m.Email == normalizeEmail(ref) {
			return m, nil
		}
	}
	return Member{}, problem.New(problem.NotFound, "There is no such person here. Check the list of people.")
}

// SetRole changes the role of a member. ref is their id or e-mail address.
func (a *Accounts) SetRole(ctx context.Context, caller access.Caller, ref string, role access.Role) (Member, error) {
	var member Member
	err := a.withTenantLock(ctx, caller.Tenant, func(q *db.Queries) error {
		var err error
		member, err = findMember(ctx, q, caller.Tenant, ref)
		if err != nil {
			return err
		}
		var problems problem.List
		checkRole(role, &problems)
		if err := problems.Err("The role was not changed."); err != nil {
			return err
		}
		member.Role = role
		return setRole(ctx, q, caller, member)
	})
	return member, err
}

// RemoveMember takes a person out of the caller's tenant, with their tokens. If it was their last, their account goes too.
func (a *Accounts) RemoveMember(ctx context.Context, caller access.Caller, ref string) (Member, error) {
	var member Member
	err := a.withTenantLock(ctx, caller.Tenant, func(q *db.Queries) error {
		var err error
		member, err = findMember(ctx, q, caller.Tenant, ref)
		if err != nil {
			return err
		}
		member.Role = noRole
		if err := setRole(ctx, q, caller, member); err != nil {
			return err
		}
		return deleteUserWithoutTenants(ctx, q, member.ID)
	})
	return member, err
}

// setRole adds a member to the tenant of by, changes their role or, with noRole, removes them. It returns
// errLastAdmin, before it has changed anything, if the tenant would be left without an admin. The tenant must be locked.
func setRole(ctx context.Context, q *db.Queries, by access.Caller, m Member) error {
	members, err := listMembers(ctx, q, by.Tenant)
	if err != nil {
		return err
	}
	previous := noRole
	hasOtherAdmin := false
	for _, other := range members {
		if other.ID == m.ID {
			previous = other.Role
		} else if other.Role == access.Admin {
			hasOtherAdmin = true
		}
	}
	if previous == m.Role {
		return nil
	}
	if previous == access.Admin && !hasOtherAdmin {
		return errLastAdmin
	}

	if err := writeMembership(ctx, q, by.Tenant, m); err != nil {
		return err
	}
	// A link that a former admin made would be their way back in.
	params := db.DeleteInvitationsOfParams{TenantID: by.Tenant.ID, UserID: m.ID, Email: m.Email}
	if err := q.DeleteInvitationsOf(ctx, params); err != nil {
		return fmt.Errorf("delete the member's invitations: %w", err)
	}
	if err := audit.Record(ctx, q, roleChangeEntry(by, m, previous)); err != nil {
		return err
	}
	return live.Send(ctx, q, live.AccessChanged)
}

func writeMembership(ctx context.Context, q *db.Queries, tenant access.Tenant, m Member) error {
	if m.Role == noRole {
		if err := q.DeleteMembership(ctx, db.DeleteMembershipParams{TenantID: tenant.ID, UserID: m.ID}); err != nil {
			return fmt.Errorf("delete the membership: %w", err)
		}
		return nil
	}
	err := q.SaveMembership(ctx, db.SaveMembershipParams{
		UserID:         m.ID,
		OrganizationID: tenant.OrganizationID,
		TenantID:       tenant.ID,
		Role:           string(m.Role),
		FromGroups:     m.FromGroups,
	})
	if err != nil {
		return fmt.Errorf("save the membership: %w", err)
	}
	return nil
}

func roleChangeEntry(by access.Caller, m Member, previous access.Role) audit.Entry {
	switch {
	case previous == noRole:
		return audit.NewEntry(by, "person.add", m.Email, "As %s", m.Role)
	case m.Role == noRole:
		return audit.NewEntry(by, "person.remove", m.Email, "Was %s", previous)
	default:
		return audit.NewEntry(by, "person.role", m.Email, "From %s to %s", previous, m.Role)
	}
}

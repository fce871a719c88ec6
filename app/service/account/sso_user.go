package account

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/audit"
	"millrace/db"
)

// FinishSSO takes the provider's answer, and brings the person's roles into line with their groups.
func (a *Accounts) FinishSSO(ctx context.Context, c Challenge, state, code, address string) (s Session, _ error) {
	if c.State == "" || state != c.State {
		return s, problem.New(problem.Unauthorized, "This sign-in was begun in another browser, or too long ago. Start again.")
	}
	who, err := a.identify(ctx, c, code)
	if err != nil {
		return s, err
	}
	belongs := false
	err = a.transact(ctx, func(q *db.Queries) (err error) {
		user, err := link(ctx, q, who)
		if err != nil {
			return err
		}
		if s, err = saveUser(ctx, q, user); err != nil {
			return err
		}
		if belongs, err = a.enrol(ctx, q, user, who.groups, address); err != nil {
			return err
		}
		// That someone has lost their groups is committed, even though they are refused.
		return cmp.Or(recordEverywhere(ctx, q, user.ID, access.Caller{Address: address}, "session.start", "With single sign-on"), q.DeleteUserIfAlone(ctx, user.ID))
	})
	if problem.Is(err, problem.Forbidden) {
		if user, unknown := a.queries.UserByEmail(ctx, who.email); unknown == nil {
			return s, cmp.Or(recordEverywhere(ctx, a.queries, user.ID, access.Caller{Address: address}, "session.refuse", "With single sign-on"), err)
		}
	} else if err == nil && !belongs {
		err = problem.New(problem.Forbidden, "None of your groups has a role here. Ask an admin for an invitation, or to be put in a group that has one.")
	}
	return s, err
}

// link finds the account of an identity. An address leads to one only the first time, and only if the provider has verified it.
func link(ctx context.Context, q *db.Queries, who identity) (db.User, error) {
	if user, err := q.LockUserByIdentity(ctx, &who.id); !db.IsNoRows(err) {
		return user, err
	}
	var problems problem.List
	if checkEmail(who.email, &problems); problems.Failed() || !who.verified {
		return db.User{}, problem.New(problem.Forbidden, "The provider has not verified your e-mail address. Verify it there, and sign in again.")
	}
	user, err := q.LockUserByEmail(ctx, who.email)
	switch {
	case db.IsNoRows(err):
		user, err = db.User{ID: db.NewID(), Email: who.email}, nil
	case err != nil:
	case user.Identity != nil && sameIssuer(*user.Identity, who.id):
		err = problem.New(problem.Forbidden, "The account of %s belongs to another person at the provider. Ask an admin to remove it first.", who.email)
	case !user.Vouched:
		// Any admin can invite an address and take up the link. Whoever did so must not share the real person's account.
		user.PasswordHash, err = "", cmp.Or(q.DeleteTokensOf(ctx, user.ID), recordEverywhere(ctx, q, user.ID, access.Caller{}, "person.link", "To single sign-on, which ended their password and tokens"))
	}
	user.Identity, user.Vouched = &who.id, true
	return user, err
}

func sameIssuer(a, b string) bool { return strings.Fields(a)[0] == strings.Fields(b)[0] }

// enrol leaves alone the roles that an invitation gave. It takes up those to a tenant that the groups lead to, and all for someone who would otherwise have no tenant.
func (a *Accounts) enrol(ctx context.Context, q *db.Queries, user db.User, groups []string, address string) (belongs bool, _ error) {
	roles, err := a.rolesOf(ctx, q, user, groups)
	open, offersErr := offers(ctx, q, db.FindInvitationsParams{Email: user.Email})
	rows, rowsErr := q.MembershipsOf(ctx, user.ID)
	err = cmp.Or(err, offersErr, rowsErr)
	for _, offer := range open {
		if err == nil && (roles[offer.Tenant] != "" || rows == nil && len(roles) == 0) {
			delete(roles, offer.Tenant)
			err = cmp.Or(q.LockTenant(ctx, offer.Tenant.ID), offer.takeUp(ctx, q, user, false, address))
		}
	}
	for _, tenant := range slices.SortedFunc(maps.Keys(roles), func(x, y access.Tenant) int { return cmp.Compare(x.ID, y.ID) }) {
		if err = cmp.Or(err, q.LockTenant(ctx, tenant.ID)); err == nil {
			err = setRole(ctx, q, access.Caller{Tenant: tenant, Name: "single sign-on", Address: address}, Member{user.ID, user.Email, roles[tenant], true})
		}
		if errors.Is(err, errLastAdmin) {
			err = audit.Record(ctx, q, audit.Did(access.Caller{Tenant: tenant, Name: "single sign-on", Address: address}, "person.role", user.Email, "Stays admin without their group, as the only one"))
		}
	}
	if err != nil {
		return false, err
	}
	rows, err = q.MembershipsOf(ctx, user.ID)
	return rows != nil, err
}

// rolesOf gives the highest role that the groups have in each tenant, and none where they have lost theirs.
func (a *Accounts) rolesOf(ctx context.Context, q *db.Queries, user db.User, groups []string) (map[access.Tenant]access.Role, error) {
	roles := map[access.Tenant]access.Role{}
	for _, g := range a.SSO.Grants {
		if g.Group != "*" && !slices.Contains(groups, g.Group) {
			continue
		}
		switch tenant, err := tenantNamed(ctx, q, g.Organization, g.Tenant); {
		case problem.Is(err, problem.NotFound):
			slog.Warn("MILLRACE_OIDC_ROLES names a tenant that doesn't exist", "tenant", g.Organization+"/"+g.Tenant)
		case err != nil:
			return nil, err
		case !roles[tenant].Covers(g.Role):
			roles[tenant] = g.Role
		}
	}
	rows, err := q.MembershipsOf(ctx, user.ID)
	for i, member := range callersOf(user.ID, rows, "") {
		if !rows[i].FromGroups {
			delete(roles, member.Tenant)
		} else if roles[member.Tenant] == "" {
			roles[member.Tenant] = ""
		}
	}
	return roles, err
}

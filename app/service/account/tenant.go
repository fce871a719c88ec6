package account

import (
	"cmp"
	"context"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/db"
)

// Tenant finds a tenant by name.
func (a *Accounts) Tenant(ctx context.Context, organization, name string) (access.Tenant, error) {
	if organization == a.Default.Organization && name == a.Default.Name {
		return a.Default, nil
	}
	return tenantNamed(ctx, a.queries, organization, name)
}

func tenantNamed(ctx context.Context, q *db.Queries, organization, name string) (access.Tenant, error) {
	row, err := q.TenantByName(ctx, db.TenantByNameParams{Organization: value.Printable(organization), Name: value.Printable(name)})
	if db.IsNoRows(err) {
		err = problem.New(problem.NotFound, "There is no such organization and tenant. Check the address.")
	}
	return access.Tenant(row), err
}

// MayFound reports whether the caller may create organizations. Those of the default tenant's admins run the install.
func (a *Accounts) MayFound(caller access.Caller) bool {
	return caller.Tenant.ID == a.Default.ID && caller.Can(access.Administer)
}

// NewTenant makes an empty tenant, in the caller's organization or in a new one. Its first admin is
// whoever takes up the invitation for an address or, without one, the caller.
func (a *Accounts) NewTenant(ctx context.Context, caller access.Caller, organization, name, adminEmail string) (t access.Tenant, invitation Invitation, _ error) {
	t = access.Tenant{Organization: cmp.Or(strings.TrimSpace(organization), caller.Tenant.Organization), Name: strings.TrimSpace(name), OrganizationID: caller.Tenant.OrganizationID}
	var problems problem.List
	checkPattern("organization", t.Organization, resource.NamePattern, &problems)
	checkPattern("name", t.Name, resource.NamePattern, &problems)
	if adminEmail == "" && caller.User == uuid.Nil {
		problems.Errorf(problem.Path{"email"}, "is required, since this token is nobody's. Say who is to be the tenant's first admin.")
	}
	if t.Organization != caller.Tenant.Organization && !a.MayFound(caller) {
		return t, invitation, problem.New(problem.Forbidden, "Only an admin of %s can create an organization. Leave it out to add a tenant to your own.", a.Default.Path())
	}
	if err := problems.Err("No tenant was made."); err != nil {
		return t, invitation, err
	}
	err := a.transact(ctx, func(q *db.Queries) (err error) {
		if t, err = insertTenant(ctx, q, t, t.Organization != caller.Tenant.Organization); err != nil {
			return err
		}
		founder := caller
		founder.Tenant = t
		if err := audit.Record(ctx, q, audit.Did(caller, "tenant.create", t.Path(), ""), audit.Did(founder, "tenant.create", t.Path(), "")); err != nil {
			return err
		}
		if adminEmail == "" {
			return setRole(ctx, q, founder, Member{ID: caller.User, Email: caller.Email, Role: access.Admin})
		}
		invitation, err = a.invite(ctx, q, founder, normalize(adminEmail), access.Admin)
		return err
	})
	return t, invitation, err
}

func insertTenant(ctx context.Context, q *db.Queries, t access.Tenant, newOrganization bool) (_ access.Tenant, err error) {
	taken := func(name, message string) error {
		return &problem.Error{Code: problem.Conflict, Message: "No tenant was made.", Problems: []problem.Problem{{Path: problem.Path{name}, Message: message}}}
	}
	// One whose first invitation came to nothing has never had anything in it, and nobody could enter it otherwise.
	if old, err := tenantNamed(ctx, q, t.Organization, t.Name); err == nil && old.Path() != "default/default" {
		people, err := q.ListMembers(ctx, old.ID)
		invited, invitedErr := q.ListInvitations(ctx, old.ID)
		if err = cmp.Or(err, invitedErr); err != nil || len(people)+len(invited) == 0 {
			return old, err
		}
	}
	if newOrganization {
		if t.OrganizationID, err = q.InsertOrganization(ctx, t.Organization); db.IsNoRows(err) {
			return t, taken("organization", "is taken; choose another, or add the tenant from inside that organization")
		} else if err != nil {
			return t, err
		}
	}
	if t.ID, err = q.InsertTenant(ctx, db.InsertTenantParams{OrganizationID: t.OrganizationID, Name: t.Name}); db.IsNoRows(err) {
		err = taken("name", "is taken in this organization; choose another")
	}
	return t, err
}

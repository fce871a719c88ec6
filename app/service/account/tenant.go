package account

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/db"
)

const noTenantMade = "No tenant was made."

// Tenant finds a tenant by its name and that of its organization.
func (a *Accounts) Tenant(ctx context.Context, organization, name string) (access.Tenant, error) {
	if organization == a.Default.Organization && name == a.Default.Name {
		return a.Default, nil
	}
	return tenantByName(ctx, a.queries, organization, name)
}

func tenantByName(ctx context.Context, q *db.Queries, organization, name string) (access.Tenant, error) {
	params := db.TenantByNameParams{Organization: value.Printable(organization), Name: value.Printable(name)}
	row, err := q.TenantByName(ctx, params)
	if db.IsNoRows(err) {
		return access.Tenant{}, problem.New(problem.NotFound, "There is no such organization and tenant. Check the address.")
	}
	if err != nil {
		return access.Tenant{}, fmt.Errorf("find a tenant: %w", err)
	}
	return access.Tenant(row), nil
}

// CanCreateOrganization reports whether the caller may create organizations.
// Only the admins of the default tenant may, because they run the install.
func (a *Accounts) CanCreateOrganization(caller access.Caller) bool {
	return caller.Tenant.ID == a.Default.ID && caller.Can(access.Administer)
}

// NewTenant creates an empty tenant, in the caller's organization or in a new one. If adminEmail is set, it returns an
// invitation for that address to become the first admin. Otherwise the caller is the first admin.
func (a *Accounts) NewTenant(
	ctx context.Context, caller access.Caller, organization, name, adminEmail string,
) (access.Tenant, Invitation, error) {
	organization = cmp.Or(strings.TrimSpace(organization), caller.Tenant.Organization)
	name = strings.TrimSpace(name)
	if err := a.checkNewTenant(caller, organization, name, adminEmail); err != nil {
		return access.Tenant{}, Invitation{}, err
	}
	var tenant access.Tenant
	var invitation Invitation
	err := a.withTx(ctx, func(q *db.Queries) error {
		var err error
		tenant, err = a.createTenant(ctx, q, caller, organization, name)
		if err != nil {
			return err
		}
		callerThere := caller
		callerThere.Tenant = tenant
		err = audit.Record(ctx, q,
			audit.NewEntry(caller, "tenant.create", tenant.Path(), ""),
			audit.NewEntry(callerThere, "tenant.create", tenant.Path(), ""),
		)
		if err != nil {
			return err
		}
		if adminEmail == "" {
			return setRole(ctx, q, callerThere, Member{ID: caller.User, Email: caller.Email, Role: access.Admin})
		}
		invitation, err = a.invite(ctx, q, callerThere, normalizeEmail(adminEmail), access.Admin)
		return err
	})
	return tenant, invitation, err
}

func (a *Accounts) checkNewTenant(caller access.Caller, organization, name, adminEmail string) error {
	if organization != caller.Tenant.Organization && !a.CanCreateOrganization(caller) {
		return problem.New(problem.Forbidden,
			"Only an admin of %s can create an organization. Leave it out to add a tenant to your own.", a.Default.Path())
	}
	var problems problem.List
	checkPattern("organization", organization, resource.NamePattern, &problems)
	checkPattern("name", name, resource.NamePattern, &problems)
	if adminEmail == "" && caller.User == uuid.Nil {
		problems.Errorf(problem.Path{"email"},
			"is required, since this token is nobody's. Say who is to be the tenant's first admin.")
	}
	return problems.Err(noTenantMade)
}

// createTenant inserts a tenant and, unless it is the caller's, its organization.
func (a *Accounts) createTenant(
	ctx context.Context, q *db.Queries, caller access.Caller, organization, name string,
) (access.Tenant, error) {
	abandoned, found, err := a.findAbandonedTenant(ctx, q, organization, name)
	if err != nil {
		return access.Tenant{}, err
	}
	if found {
		return abandoned, nil
	}
	tenant := access.Tenant{OrganizationID: caller.Tenant.OrganizationID, Organization: organization, Name: name}
	if organization != caller.Tenant.Organization {
		tenant.OrganizationID, err = q.InsertOrganization(ctx, organization)
		if db.IsNoRows(err) {
			return access.Tenant{}, takenError("organization",
				"is taken; choose another, or add the tenant from inside that organization")
		}
		if err != nil {
			return access.Tenant{}, fmt.Errorf("insert the organization: %w", err)
		}
	}
	tenant.ID, err = q.InsertTenant(ctx, db.InsertTenantParams{OrganizationID: tenant.OrganizationID, Name: name})
	if db.IsNoRows(err) {
		return access.Tenant{}, takenError("name", "is taken in this organization; choose another")
	}
	if err != nil {
		return access.Tenant{}, fmt.Errorf("insert the tenant: %w", err)
	}
	return tenant, nil
}

// findAbandonedTenant finds a tenant whose first invitation was never accepted. It has never had anything in it, and
// nobody could ever enter it, so it is handed out again as if it were new.
func (a *Accounts) findAbandonedTenant(
	ctx context.Context, q *db.Queries, organization, name string,
) (tenant access.Tenant, found bool, err error) {
	tenant, err = tenantByName(ctx, q, organization, name)
	if problem.Is(err, problem.NotFound) {
		return access.Tenant{}, false, nil
	}
	if err != nil {
		return access.Tenant{}, false, err
	}
	if tenant.ID == a.Default.ID { // The admin token can fill that one without any member.
		return access.Tenant{}, false, nil
	}
	members, err := listMembers(ctx, q, tenant)
	if err != nil {
		return access.Tenant{}, false, err
	}
	invitations, err := listInvitations(ctx, q, tenant)
	if err != nil {
		return access.Tenant{}, false, err
	}
	return tenant, len(members) == 0 && len(invitations) == 0, nil
}

func takenError(fieldName, message string) error {
	taken := problem.Problem{Path: problem.Path{fieldName}, Message: message}
	return &problem.Error{Code: problem.Conflict, Message: noTenantMade, Problems: []problem.Problem{taken}}
}

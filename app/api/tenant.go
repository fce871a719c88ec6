package api

import (
	"context"
	"net/http"

	"millrace/app/core/access"
)

// Me says who a token belongs to.
type Me struct {
	Name         string      `json:"name"`
	Role         access.Role `json:"role"`
	Organization string      `json:"organization"`
	Tenant       string      `json:"tenant"`
	TenantSettings
}

// TenantSettings is what an admin decides for a tenant.
type TenantSettings struct {
	RequireReview bool `json:"requireReview" doc:"Whether a new version waits for an admin."`
}

// TenantRequest is the body of a call that makes a tenant.
type TenantRequest struct {
	Organization string `json:"organization,omitempty" doc:"By default the caller's. Any other is created."`
	Name         string `json:"name"`
	Email        string `json:"email,omitempty" doc:"Who is invited as its first admin. By default the token's owner becomes that."`
}

// NewTenant is the answer to a TenantRequest.
type NewTenant struct {
	Organization string `json:"organization"`
	Name         string `json:"name"`
	Invitation   string `json:"invitationUrl,omitempty"`
}

func (s *server) tenantRoutes() {
	handle(s, route{
		id:         "get-me",
		method:     http.MethodGet,
		path:       "/me",
		permission: access.Read,
		summary:    "Read the token's name, role and tenant",
	}, s.getMe)
	handle(s, route{
		id:         "set-tenant",
		method:     http.MethodPut,
		path:       "/tenant",
		permission: access.Administer,
		summary:    "Change the tenant's settings",
	}, s.setTenant)
	handle(s, route{
		id:         "create-tenant",
		method:     http.MethodPost,
		path:       "/tenants",
		permission: access.Administer,
		status:     http.StatusCreated,
		summary:    "Make a tenant, and perhaps an organization for it",
	}, s.createTenant)
}

func (s *server) getMe(ctx context.Context, caller access.Caller, _ *struct{}) (Me, error) {
	required, err := s.Catalog.RequiresReview(ctx, caller.Tenant)
	if err != nil {
		return Me{}, err
	}
	return Me{
		Name:           caller.Name,
		Role:           caller.Role,
		Organization:   caller.Tenant.Organization,
		Tenant:         caller.Tenant.Name,
		TenantSettings: TenantSettings{RequireReview: required},
	}, nil
}

func (s *server) setTenant(ctx context.Context, caller access.Caller, in *withBody[TenantSettings]) (TenantSettings, error) {
	if err := s.Catalog.SetRequiresReview(ctx, caller, in.Body.RequireReview); err != nil {
		return TenantSettings{}, err
	}
	return in.Body, nil
}

func (s *server) createTenant(ctx context.Context, caller access.Caller, in *withBody[TenantRequest]) (NewTenant, error) {
	t, invitation, err := s.Accounts.NewTenant(ctx, caller, in.Body.Organization, in.Body.Name, in.Body.Email)
	if err != nil {
		return NewTenant{}, err
	}
	return NewTenant{Organization: t.Organization, Name: t.Name, Invitation: invitation.Link}, nil
}

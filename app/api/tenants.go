package api

import (
	"context"
	"net/http"

	"millrace/app/core/access"
)

// Me is who a token is.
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

// NewTenant is the answer to that.
type NewTenant struct {
	Organization string `json:"organization"`
	Name         string `json:"name"`
	Invitation   string `json:"invitationUrl,omitempty"`
}

func (s *server) tenantRoutes() {
	handle(s, route{id: "get-me", method: http.MethodGet, path: "/me", permission: access.Read,
		summary: "Read the token's name, role and tenant"}, s.me)
	handle(s, route{id: "set-tenant", method: http.MethodPut, path: "/tenant", permission: access.Administer,
		summary: "Change the tenant's settings"}, s.setTenant)
	handle(s, route{id: "create-tenant", method: http.MethodPost, path: "/tenants", permission: access.Administer, status: http.StatusCreated,
		summary: "Make a tenant, and perhaps an organization for it"}, s.createTenant)
}

func (s *server) me(ctx context.Context, caller access.Caller, _ *struct{}) (Me, error) {
	required, err := s.Catalog.RequiresReview(ctx, caller.Tenant)
	return Me{caller.Name, caller.Role, caller.Tenant.Organization, caller.Tenant.Name, TenantSettings{required}}, err
}

func (s *server) setTenant(ctx context.Context, caller access.Caller, in *withBody[TenantSettings]) (TenantSettings, error) {
	return in.Body, s.Catalog.SetRequiresReview(ctx, caller, in.Body.RequireReview)
}

func (s *server) createTenant(ctx context.Context, caller access.Caller, in *withBody[TenantRequest]) (NewTenant, error) {
	t, invitation, err := s.Accounts.NewTenant(ctx, caller, in.Body.Organization, in.Body.Name, in.Body.Email)
	return NewTenant{t.Organization, t.Name, invitation.Link}, err
}

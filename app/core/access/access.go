// Package access says who is calling, for which tenant, and what they may do.
package access

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/problem"
)

// Tenant owns workflows, runs and everything else that users make.
type Tenant struct {
	ID, OrganizationID int64
	Name, Organization string
}

// Path returns the tenant's full name, as in a webhook's address.
func (t Tenant) Path() string { return t.Organization + "/" + t.Name }

// Caller is the person or the token that makes a request, in one tenant.
type Caller struct {
	Tenant Tenant
	// Name is recorded with what the caller does, and so is the network Address.
	Name, Address string
	Role          Role
	// User and Email are the person's, or those of the token's owner.
	// They are empty for the operator's token, and for the tokens that it made.
	User  uuid.UUID
	Email string
	// Token is set for a stored token.
	Token uuid.UUID
	// Tenants lists every tenant that a signed-in person belongs to.
	Tenants []Tenant
}

// Person identifies the human behind a caller. It is the same for someone's session and all of their tokens.
func (c Caller) Person() string { return cmp.Or(c.Email, c.Name) }

// Role is a set of permissions.
type Role string

// The roles. Each may do what the one before it may.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Editor   Role = "editor"
	Admin    Role = "admin"
)

// Roles lists every role, from the one that may do least to the one that may do most.
var Roles = []Role{Viewer, Operator, Editor, Admin}

// Covers reports whether a role may do all that another may. An unknown role covers none, and none covers it.
func (r Role) Covers(other Role) bool {
	return slices.Contains(Roles, other) && slices.Index(Roles, r) >= slices.Index(Roles, other)
}

// Permission is what a route requires. The zero value is granted to nobody.
type Permission string

// The permissions.
const (
	Read       Permission = "workflows:read"
	Trigger    Permission = "workflows:trigger"
	Write      Permission = "workflows:write"
	Administer Permission = "admin"
)

// leastRoles has the lowest role that has each permission.
var leastRoles = map[Permission]Role{Read: Viewer, Trigger: Operator, Write: Editor, Administer: Admin}

// Can reports whether the caller has a permission.
func (c Caller) Can(p Permission) bool { return c.Role.Covers(leastRoles[p]) }

// IsAmong reports whether any of the names is the caller's email address, or a role that the caller's role covers.
func (c Caller) IsAmong(names []string) bool {
	if c.Email != "" && slices.Contains(names, c.Email) {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool { return c.Role.Covers(Role(name)) })
}

// Require refuses a caller who lacks a permission.
func (c Caller) Require(p Permission) error {
	if c.Can(p) {
		return nil
	}
	const message = "This needs the permission %q, which the role %s doesn't have. Ask an admin."
	return problem.New(problem.Forbidden, message, p, c.Role)
}

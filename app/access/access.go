// Package access says who is calling, for which tenant, and what they may do.
package access

import "millrace/app/problem"

// Tenant owns workflows, runs and everything else that users make.
type Tenant struct {
	ID, OrganizationID int64
	Name, Organization string
}

// Caller is a person or a token, at work in one tenant.
type Caller struct {
	Tenant Tenant
	// Name is recorded with what the caller does.
	Name string
	Role Role
}

// Role is a set of permissions.
type Role string

// The roles. Each may do what the one before it may.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Editor   Role = "editor"
	Admin    Role = "admin"
)

// Permission is what a route requires. The zero value is granted to nobody.
type Permission string

// The permissions.
const (
	Read       Permission = "workflows:read"
	Trigger    Permission = "workflows:trigger"
	Write      Permission = "workflows:write"
	Administer Permission = "admin"
)

// Can reports whether the caller has a permission.
func (c Caller) Can(p Permission) bool {
	switch c.Role {
	case Admin:
		return p == Read || p == Trigger || p == Write || p == Administer
	case Editor:
		return p == Read || p == Trigger || p == Write
	case Operator:
		return p == Read || p == Trigger
	case Viewer:
		return p == Read
	default:
		return false
	}
}

// Require refuses a caller who lacks a permission.
func (c Caller) Require(p Permission) error {
	if c.Can(p) {
		return nil
	}
	return problem.New(problem.Forbidden, "This needs the permission %q, which the role %s doesn't have. Ask an admin.", p, c.Role)
}

// Package account knows who people and tokens are. Sign-in is always on and
// there is no default password: the first admin comes from a one-time link.
package account

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/app/value"
	"millrace/db"
)

// Accounts is the service.
type Accounts struct {
	pool       *pgxpool.Pool
	queries    *db.Queries
	adminToken string
	// Default is the tenant that every install has.
	Default access.Tenant
}

// New returns the accounts in a database. adminToken, if set, is an admin's token for the default tenant.
func New(ctx context.Context, pool *pgxpool.Pool, adminToken string) (_ *Accounts, err error) {
	a := &Accounts{pool: pool, queries: db.New(pool), adminToken: adminToken}
	a.Default, err = a.Tenant(ctx, "default", "default")
	return a, err
}

// Tenant finds a tenant by name.
func (a *Accounts) Tenant(ctx context.Context, organization, name string) (access.Tenant, error) {
	row, err := a.queries.TenantByName(ctx, db.TenantByNameParams{Organization: value.Printable(organization), Name: value.Printable(name)})
	if db.IsNoRows(err) {
		err = problem.New(problem.NotFound, "There is no such organization and tenant. Check the address.")
	}
	return access.Tenant(row), err
}

// ByToken identifies the bearer of an API token.
func (a *Accounts) ByToken(token string) (access.Caller, error) {
	if a.adminToken == "" || subtle.ConstantTimeCompare(digest(token), digest(a.adminToken)) != 1 {
		return access.Caller{}, problem.New(problem.Unauthorized,
			"The API token is missing or wrong. Send Authorization: Bearer with the token that the server has as MILLRACE_ADMIN_TOKEN.")
	}
	return access.Caller{Tenant: a.Default, Name: "admin token", Role: access.Admin}, nil
}

// ByID identifies a signed-in person. It reads their role anew each time, so a change takes effect at once.
func (a *Accounts) ByID(ctx context.Context, id uuid.UUID) (access.Caller, error) {
	row, err := a.queries.Member(ctx, id)
	if db.IsNoRows(err) {
		err = problem.New(problem.Unauthorized, "Sign in to go on.")
	}
	return access.Caller{
		Tenant: access.Tenant{ID: row.TenantID, OrganizationID: row.OrganizationID, Name: row.Tenant, Organization: row.Organization},
		Name:   row.Email, Role: access.Role(row.Role),
	}, err
}

// SignIn checks a password. It takes as long for an unknown address as for a known one.
func (a *Accounts) SignIn(ctx context.Context, email, password string) (uuid.UUID, error) {
	user, err := a.queries.UserByEmail(ctx, normalize(email))
	if err != nil && !db.IsNoRows(err) {
		return uuid.Nil, err
	}
	if !passwordMatches(password, user.PasswordHash) {
		return uuid.Nil, problem.New(problem.Unauthorized, "That e-mail address and password don't match. Check both and try again.")
	}
	return user.ID, nil
}

func normalize(email string) string {
	return value.Printable(strings.ToLower(strings.TrimSpace(email)))
}

func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

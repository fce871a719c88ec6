// Package account knows who people and tokens are, and what they belong to. Sign-in is
// always on and there is no default password: the first admin comes from a one-time link.
//
// Nothing about access is cached, so a change takes effect with the next request.
package account

import (
	"context"
	"crypto/sha256"
	"net/mail"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/panics"
	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/live"
	"millrace/db"
)

// Config is what the operator decides.
type Config struct {
	// AdminToken, if set, is an admin's token for the default tenant.
	AdminToken string
	// URL is the server's public address, for links.
	URL string
	// SSO is nil without single sign-on.
	SSO *SSO
	Hub *live.Hub
}

// Accounts is the service.
type Accounts struct {
	Config
	pool    *pgxpool.Pool
	queries *db.Queries
	// Default is the tenant that every install has.
	Default access.Tenant
}

// New returns the accounts in a database.
func New(ctx context.Context, pool *pgxpool.Pool, config Config) (_ *Accounts, err error) {
	a := &Accounts{Config: config, pool: pool, queries: db.New(pool)}
	a.Default, err = tenantNamed(ctx, a.queries, "default", "default")
	return a, err
}

// Watch ends a context as soon as check fails, with that error as its cause. It is for requests that stay open.
func (a *Accounts) Watch(ctx context.Context, check func() error) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := a.Hub.On(live.AccessChanged, func() {
		go func() {
			err := panics.Catch("check access", check)
			if problem.Is(err, problem.Unauthorized) || problem.Is(err, problem.Forbidden) {
				cancel(err)
			}
		}()
	})
	return ctx, func() {
		unwatch()
		cancel(nil)
	}
}

func (a *Accounts) transact(ctx context.Context, do func(*db.Queries) error) error {
	return pgx.BeginFunc(ctx, a.pool, func(tx pgx.Tx) error { return do(db.New(tx)) })
}

// inTurn is a transaction that sees a tenant's people as the last change left them.
func (a *Accounts) inTurn(ctx context.Context, tenant access.Tenant, do func(*db.Queries) error) error {
	return a.transact(ctx, func(q *db.Queries) error {
		if err := q.LockTenant(ctx, tenant.ID); err != nil {
			return err
		}
		return do(q)
	})
}

func normalize(email string) string {
	return value.Printable(value.Shorten(strings.ToLower(strings.TrimSpace(email)), 300))
}

func checkEmail(email string, problems *problem.List) {
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || len(email) > 254 {
		problems.Errorf(problem.Path{"email"}, "must be an address such as name@example.com")
	}
}

func checkRole(role access.Role, problems *problem.List) {
	if !role.Covers(access.Viewer) {
		problems.Errorf(problem.Path{"role"}, "must be viewer, operator, editor or admin")
	}
}

func checkPattern(name, text string, pattern *field.Pattern, problems *problem.List) {
	if !pattern.MatchString(text) {
		problems.Errorf(problem.Path{name}, "must have %s", pattern.Rule)
	}
}

func orNull(id uuid.UUID) *uuid.UUID {
	if id == uuid.Nil {
		return nil
	}
	return &id
}

func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Package account manages people, API tokens and tenants, and identifies the caller of a request. Sign-in is always
// on and there is no default password: the first admin is created through a one-time link.
//
// Nothing about access is cached, so a change takes effect with the next request.
package account

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/panics"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/live"
	"millrace/db"
)

// defaultName is the name of both the organization and the tenant that every install has.
const defaultName = "default"

// Config holds the operator's settings for signing in.
type Config struct {
	// AdminToken, if set, is an admin's token for the default tenant.
	AdminToken string
	// URL is the server's public address, for links.
	URL string
	// SSO is nil without single sign-on.
	SSO *SSO
	Hub *live.Hub
}

// Accounts reads and changes the people, tokens and tenants of an install. It is safe for concurrent use.
type Accounts struct {
	Config
	// Default is the tenant that every install has.
	Default access.Tenant

	pool    *pgxpool.Pool
	queries *db.Queries
}

// New returns the accounts that are stored in a database.
func New(ctx context.Context, pool *pgxpool.Pool, config Config) (*Accounts, error) {
	queries := db.New(pool)
	defaultTenant, err := tenantByName(ctx, queries, defaultName, defaultName)
	if err != nil {
		return nil, err
	}
	return &Accounts{Config: config, Default: defaultTenant, pool: pool, queries: queries}, nil
}

// Watch is for requests that stay open. It calls check whenever anybody's access changes, and cancels the context
// that it returns as soon as check refuses the caller, with that error as the cause.
func (a *Accounts) Watch(ctx context.Context, check func() error) (watched context.Context, stop func()) {
	watched, cancel := context.WithCancelCause(ctx)
	unwatch := a.Hub.On(live.AccessChanged, func() {
		go func() {
			err := panics.Catch("check access", check)
			if problem.Is(err, problem.Unauthorized) || problem.Is(err, problem.Forbidden) {
				cancel(err)
			}
		}()
	})
	return watched, func() {
		unwatch()
		cancel(nil)
	}
}

// withTx runs fn in a transaction, which is committed if fn returns nil.
func (a *Accounts) withTx(ctx context.Context, fn func(*db.Queries) error) error {
	return pgx.BeginFunc(ctx, a.pool, func(tx pgx.Tx) error { return fn(db.New(tx)) })
}

// withTenantLock is withTx under a lock on the tenant, so that its members stay as fn reads them until it commits.
func (a *Accounts) withTenantLock(ctx context.Context, tenant access.Tenant, fn func(*db.Queries) error) error {
	return a.withTx(ctx, func(q *db.Queries) error {
		if err := lockTenant(ctx, q, tenant); err != nil {
			return err
		}
		return fn(q)
	})
}

func lockTenant(ctx context.Context, q *db.Queries, tenant access.Tenant) error {
	if err := q.LockTenant(ctx, tenant.ID); err != nil {
		return fmt.Errorf("lock the tenant: %w", err)
	}
	return nil
}

// nullableID turns uuid.Nil into SQL's NULL.
func nullableID(id uuid.UUID) *uuid.UUID {
	if id == uuid.Nil {
		return nil
	}
	return &id
}

// hashToken returns what is stored in place of an API token or the token of a link.
// Those are long and random, so unlike a password they need no slow hash.
func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

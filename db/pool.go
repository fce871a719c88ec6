// Package db is Millrace's access to PostgreSQL: connections, migrations, and
// the queries that sqlc generates from the files in queries/.
package db

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	oldestVersion = 15
	poolSize      = 10
)

var sessionSettings = Settings{
	// A frozen process must not hold a run's lock for longer than this.
	"idle_in_transaction_session_timeout": "5s",
	// Every query has an index. Left alone, the planner caches a scan of a table
	// that is still small, and keeps it while the table grows under load.
	"enable_seqscan": "off",
	"jit":            "off",
}

// Settings are PostgreSQL's, for each session of a pool.
type Settings map[string]string

// PlanOnce is for a pool that sends the same few statements all day. Left alone, PostgreSQL
// plans each anew for the length of its lists. A plan that is kept must join by index. Nor may it use
// a bitmap, which never marks an index's dead entries, and so passes over every finished job at each fetch.
var PlanOnce = Settings{
	"plan_cache_mode":   "force_generic_plan",
	"enable_hashjoin":   "off",
	"enable_mergejoin":  "off",
	"enable_bitmapscan": "off",
}

// ParseURL reads the address of a database. Its error never quotes the address.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's message could quote a password that it failed to recognise.
		return nil, errors.New("MILLRACE_DATABASE_URL is not valid. Write it as postgres://user:password@host:5432/database, " +
			"with special characters in the password percent-encoded")
	}
	return config, nil
}

// Open returns a pool whose database has answered.
func Open(ctx context.Context, url string, more Settings) (*pgxpool.Pool, error) {
	config, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.RuntimeParams["application_name"] = "millrace"
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	config.ConnConfig.BuildFrontend = newFrontend
	shared, err := sharesSessions(ctx, &config.ConnConfig.Config)
	if err != nil {
		return nil, unreachableError(err)
	}
	if shared {
		return nil, errSharedSessions
	}

	settings := maps.Clone(sessionSettings)
	maps.Copy(settings, more)
	config.ConnConfig.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return settings.applyTo(ctx, conn, config.ConnConfig.ConnectTimeout)
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		types := conn.TypeMap()
		types.TryWrapEncodePlanFuncs = append([]pgtype.TryWrapEncodePlanFunc{encodeUUID}, types.TryWrapEncodePlanFuncs...)
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := checkServer(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

func checkServer(ctx context.Context, pool *pgxpool.Pool) error {
	var version int
	var encoding string
	const query = "SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')"
	err := pool.QueryRow(ctx, query).Scan(&version, &encoding)
	switch {
	case err != nil:
		return unreachableError(err)
	case version < oldestVersion:
		return fmt.Errorf("the database is PostgreSQL %d. Point MILLRACE_DATABASE_URL at version %d or later", version, oldestVersion)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s, which can't hold all text. Create one with ENCODING 'UTF8'", encoding)
	}
	return nil
}

func unreachableError(cause error) error {
	return fmt.Errorf("can't reach the database: %w\n"+
		"Check that PostgreSQL is running and that MILLRACE_DATABASE_URL is right, or unset it to use the embedded one", cause)
}

// Replanned has each query that returns rows planned for its own arguments. A plan
// that is made once can't pick the index for whichever optional filter is given.
type Replanned struct{ *pgxpool.Pool }

// Query implements DBTX.
func (r Replanned) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return r.Pool.Query(ctx, sql, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
}

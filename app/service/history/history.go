// Package history reads what the engine has stored: runs, visits, attempts, transcripts, approvals and saved state.
// It changes nothing. The pages and the API read through it, and so does the engine when a step needs an earlier result.
package history

import (
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/maypok86/otter/v2"

	"millrace/app/adapter/callback"
	"millrace/app/adapter/llm"
	"millrace/app/adapter/memory"
	"millrace/app/adapter/workspace"
	"millrace/app/core/problem"
	"millrace/app/service/catalog"
	"millrace/app/service/live"
	"millrace/db"
)

// ErrNoRun is returned for an id that is unknown, or belongs to another tenant.
var ErrNoRun = problem.New(problem.NotFound, "There is no such run. Check the id; a run may also have been deleted for its age.")

// Config is what a History is made of.
type Config struct {
	Pool      *pgxpool.Pool
	Catalog   *catalog.Catalog
	Waiter    live.Waiter
	Callbacks callback.Addresses
	Memory    *memory.Budget
	// Host and Models tell which runner a workspace would get, and which agent steps would use it.
	Host   *workspace.Host
	Models llm.Environment
}

// History reads the runs of all tenants. Each method is given the tenant, and finds nothing of any other.
type History struct {
	pool      *pgxpool.Pool
	queries   *db.Queries
	catalog   *catalog.Catalog
	waiter    live.Waiter
	callbacks callback.Addresses
	host      *workspace.Host
	models    llm.Environment
	values    valueCache
	recent    *otter.Cache[recentKey, recentRow]
}

// New returns the history of a database.
func New(config Config) *History {
	return &History{
		pool:      config.Pool,
		queries:   db.New(config.Pool),
		catalog:   config.Catalog,
		waiter:    config.Waiter,
		callbacks: config.Callbacks,
		host:      config.Host,
		models:    config.Models,
		values:    newValueCache(config.Memory),
		recent:    newRecentCache(),
	}
}

// Package ratelimit keeps each credential within its rateLimit, and pauses one that has got a 429, across all servers.
//
// The limit is kept where requests are sent: under the credential's lock, Admit counts the requests that have begun in
// the last period, and adds one. So it holds whenever jobs wake. Work that is refused joins the credential's line, and
// Run wakes only as much of it as there are free places. Work that is woken has a turn, which keeps its place for it.
package ratelimit

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// Changed is signalled when work joins a line, or a credential is paused.
	Changed live.Topic = "l"

	// keepPlaceFor is how long a place is kept for work whose turn it is. Work that comes later may still pass the line.
	keepPlaceFor = 5 * time.Second
	// A wait is looked at again after maxRecheck at the latest, since a limit may be edited or a turn go unused.
	minRecheck = 10 * time.Millisecond
	maxRecheck = time.Second
)

// Config is what a limiter is made of.
type Config struct {
	Pool *pgxpool.Pool
	Hub  *live.Hub
	// Lookup returns what finds a tenant's resources as they are now.
	Lookup func(access.Tenant) resource.Lookup
	// Wake enqueues the jobs of work that leaves a line, in the transaction that takes it out.
	Wake func(ctx context.Context, tx pgx.Tx, jobs []string) error
}

// Limiter implements outbound.Limiter.
type Limiter struct {
	config  Config
	queries *db.Queries
	pauses  pauses
	// locks has a *sync.Mutex for each credential's id, so that a rush on one credential takes only one connection.
	locks sync.Map
}

// New returns a limiter that knows the pauses under way. It wakes nobody, and hears of no other pause, until Run.
func New(ctx context.Context, config Config) (*Limiter, error) {
	l := &Limiter{config: config, queries: db.New(config.Pool), pauses: pauses{ends: map[uuid.UUID]time.Time{}}}
	if err := l.readPauses(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

// window is the state of a credential's limit, in a transaction that holds its lock.
type window struct {
	db.ReadRateRow
	limit   resource.RateLimit
	tx      pgx.Tx
	queries *db.Queries
}

// withWindow calls do while it holds a credential's lock. The window's HasTurn is about the named work.
func (l *Limiter) withWindow(ctx context.Context, credential *resource.Credential, work string, do func(window) error) error {
	lock, _ := l.locks.LoadOrStore(credential.ID, &sync.Mutex{})
	local := lock.(*sync.Mutex)
	local.Lock()
	defer local.Unlock()

	return pgx.BeginFunc(ctx, l.config.Pool, func(tx pgx.Tx) error {
		queries := db.New(tx)
		if err := queries.LockRate(ctx, credential.ID); err != nil {
			return fmt.Errorf("lock the rate limit: %w", err)
		}
		limit := credential.RateLimit
		row, err := queries.ReadRate(ctx, db.ReadRateParams{CredentialID: credential.ID, Period: limit.Period.Seconds(), Work: work})
		if err != nil {
			return fmt.Errorf("read the rate limit: %w", err)
		}
		// This server may know of a pause that is not stored yet.
		row.PausedFor = max(row.PausedFor, l.pauses.left(credential.ID).Seconds())
		return do(window{ReadRateRow: row, limit: limit, tx: tx, queries: queries})
	})
}

func (w window) isPaused() bool { return w.PausedFor > 0 }

// admits reports whether a request may begin now. One that has no right to pass the line leaves the kept places free.
func (w window) admits(passesLine bool) bool {
	switch {
	case w.isPaused():
		return false
	case !w.limit.IsSet():
		return true
	case passesLine:
		return w.Used < w.limit.Requests
	default:
		return !w.HasLine && w.freePlaces() > 0
	}
}

func (w window) freePlaces() int { return w.limit.Requests - w.Used - w.Kept }

// recheckIn returns when to look again at a window that has no place now.
func (w window) recheckIn() time.Duration {
	seconds := w.FreesIn
	if w.isPaused() {
		seconds = w.PausedFor
	}
	return min(max(workflow.Seconds(seconds), minRecheck), maxRecheck)
}

// giveTurns keeps a place for each of the named works.
func (w window) giveTurns(ctx context.Context, credentialID uuid.UUID, works ...string) error {
	if !w.limit.IsSet() {
		return nil
	}
	params := db.GiveRateTurnsParams{CredentialID: credentialID, Works: works, Keep: keepPlaceFor.Seconds()}
	if err := w.queries.GiveRateTurns(ctx, params); err != nil {
		return fmt.Errorf("keep places under the rate limit: %w", err)
	}
	return nil
}

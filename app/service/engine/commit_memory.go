package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"millrace/app/adapter/batch"
	"millrace/db"
)

// Most events are for a run whose last state this server has committed itself. Such a batch is applied to those states
// in memory, and written in one trip, whose first statement locks the runs and fails if any has changed since.

// errNeedsDatabase ends a commit from memory that turns out to need something from the database.
var errNeedsDatabase = errors.New("this can't be done from memory")

// noDatabase is the connection of a transaction from memory. So whatever has to
// read or lock anything, such as a slot or saved state, makes the commit fall back.
type noDatabase struct{}

func (noDatabase) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return pgconn.CommandTag{}, errNeedsDatabase
}

func (noDatabase) Query(context.Context, string, ...any) (pgx.Rows, error) {
	return nil, errNeedsDatabase
}

func (noDatabase) QueryRow(context.Context, string, ...any) pgx.Row { return noDatabase{} }

func (noDatabase) Scan(...any) error { return errNeedsDatabase }

// commitFromMemory returns errNeedsDatabase if nothing was written, and the batch has to be committed in the usual way.
func (e *Engine) commitFromMemory(ctx context.Context, conn *pgx.Conn, requests []*request) error {
	began := time.Now()
	now, known := e.clock.estimate()
	if !known || requests[0].bytes > batch.MaxBytes {
		return errNeedsDatabase
	}
	t := e.newTransaction(noDatabase{}, now)
	t.fromMemory = true
	t.commitsItself()
	defer t.writes.jobs.Release()

	t.deferred.Begin()
	if err := t.apply(ctx, requests); err != nil {
		return errNeedsDatabase
	}
	if t.writes.jobs.HasScheduled() { // The estimate of the time is a little behind, and a delay must not end early.
		return errNeedsDatabase
	}
	err := t.commit(ctx, conn, began)
	if err == nil || db.IsTransient(err) {
		return err
	}
	if _, err := conn.Exec(ctx, "ROLLBACK"); err != nil {
		return fmt.Errorf("roll back: %w", err)
	}
	return errNeedsDatabase
}

// loadFromMemory is lock and loadChildren for a transaction from memory. A root's revision doesn't change
// with its children, so each run's own is checked as well.
func (t *transaction) loadFromMemory(ctx context.Context, ids []uuid.UUID) error {
	var expected db.LockRevisionsParams
	for i := 0; i < len(ids); i++ {
		if t.runs[ids[i]] != nil {
			continue
		}
		r := t.engine.states.lastCommitted(ids[i])
		if r == nil {
			return errNeedsDatabase
		}
		t.runs[r.id] = r
		ids = append(ids, r.rootID)
		db.Push(&expected.Ids, r.id)
		db.Push(&expected.Revisions, r.revision)
	}
	expected.Count = len(expected.Ids)
	return db.New(&t.deferred).LockRevisions(ctx, expected)
}

// clockMaxAge is how long a reading of the database's clock is used. Clocks drift by microseconds in that time.
const clockMaxAge = time.Second

// databaseClock estimates the database's time from its latest reading. The estimate is never ahead of the real time.
type databaseClock struct {
	mu sync.Mutex
	// reading is what the database answered, and received when the answer came.
	reading, received time.Time
}

func (c *databaseClock) set(reading time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reading = reading
	c.received = time.Now()
}

func (c *databaseClock) estimate() (now time.Time, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	age := time.Since(c.received)
	return c.reading.Add(age).Truncate(time.Microsecond), age < clockMaxAge
}

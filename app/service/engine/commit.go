package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/google/uuid"

	"millrace/app/adapter/background"
	"millrace/app/adapter/batch"
	"millrace/app/core/run"
	"millrace/app/service/audit"
	"millrace/app/service/history"
	"millrace/db"
)

const (
	commitTimeout = 5 * time.Minute
	// maxBusyPause is the longest between two tries at a run that another transaction has locked.
	maxBusyPause = 100 * time.Millisecond
)

// request asks for one event to be applied to one run, or for a run to be created.
type request struct {
	runID uuid.UUID
	event run.Event
	// create is set in place of event when the run doesn't exist yet.
	create *Prepared
	// bytes is roughly how much there is to write.
	bytes int
	// jobID, if set, is the job that the event comes from. The same commit ends it.
	jobID int64
	// audit, if set, goes to the audit log if the event is applied.
	audit *audit.Entry

	// result is set by the transaction.
	result requestResult
}

type requestResult int

const (
	// requestIgnored is for an event that was stale, and for a run that existed already.
	requestIgnored requestResult = iota
	requestApplied
	// runBusy means that another transaction has locked the run, or the slots or the saved state that it needs.
	runBusy
	runMissing
)

// commit returns once the request is on disk. It shares its transaction with the other requests that are waiting.
func (e *Engine) commit(ctx context.Context, r request) (applied bool, err error) {
	pause := time.Millisecond
	for {
		if err := e.submit(ctx, &r); err != nil {
			return false, err
		}
		if r.result == runMissing {
			return false, history.ErrNoRun
		}
		if r.result != runBusy {
			return r.result == requestApplied, nil
		}
		if !background.Sleep(ctx, pause) {
			return false, ctx.Err()
		}
		pause = min(2*pause+time.Millisecond, maxBusyPause)
	}
}

func (e *Engine) submit(ctx context.Context, r *request) error {
	if r.jobID != 0 { // The end of a job is stored however long that takes.
		return e.commits.Write(r, r.bytes)
	}
	return e.commits.Submit(ctx, r, r.bytes)
}

// commitBatch applies the requests in one transaction.
func (e *Engine) commitBatch(ctx context.Context, requests []*request) error {
	conn, err := e.config.WritePool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	defer conn.Release() // The pool closes a connection that is left in a transaction, which rolls that back.

	for len(requests) > 0 {
		err := e.commitFromMemory(ctx, conn.Conn(), requests)
		if errors.Is(err, errNeedsDatabase) {
			err = e.commitFromDatabase(ctx, conn.Conn(), requests)
		}
		held, isHeld := errors.AsType[lockHeldError](err)
		if !isHeld {
			return err
		}
		if _, err := conn.Exec(ctx, "ROLLBACK"); err != nil {
			return fmt.Errorf("roll back: %w", err)
		}
		requests = held.setAside(requests)
	}
	return nil
}

// commitFromDatabase takes three trips: it begins, it locks and reads the runs, and it writes.
func (e *Engine) commitFromDatabase(ctx context.Context, conn *pgx.Conn, requests []*request) error {
	began := time.Now()
	now, err := db.Begin(ctx, conn)
	if err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	e.clock.set(now)
	t := e.newTransaction(conn, now)
	t.commitsItself()
	defer t.writes.jobs.Release()
	if requests[0].bytes > batch.MaxBytes {
		if err := t.queries.AllowSlowUpload(ctx); err != nil {
			return fmt.Errorf("allow time for a large write: %w", err)
		}
	}
	if err := t.apply(ctx, requests); err != nil {
		return err
	}
	return t.commit(ctx, conn, began)
}

// commitsItself allows what has to follow the commit at once: jobs that are handed off, and signals through the hub.
func (t *transaction) commitsItself() {
	t.isShared = true
	t.writes.jobs.AllowHandOff()
	t.writes.signalsAfterCommit = true
}

func (t *transaction) commit(ctx context.Context, conn *pgx.Conn, began time.Time) error {
	e := t.engine
	// The watchers are told even after an error, since only the answer may have been lost. A spare signal does no harm.
	defer e.config.Hub.Signal(t.writes.topics...)
	if err := t.deferred.Commit(ctx, conn); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	for _, r := range t.runs {
		e.states.remember(r, began)
	}
	e.history.Remember(t.writes.recent)
	t.writes.jobs.Committed()
	e.metrics.record(ctx, t.observed)
	return nil
}

// report stores an event. It repeats the commit for as long as the database is out of reach.
// An event for a run that has been deleted is dropped.
func (e *Engine) report(ctx context.Context, runID uuid.UUID, event run.Event) error {
	return e.commitEvent(ctx, request{runID: runID, event: event})
}

// finishJob is report for the event that ends a job. It goes on after the job's context has ended.
func (e *Engine) finishJob(jobID int64, runID uuid.UUID, event run.Event) error {
	return e.commitEvent(e.lifetime, request{runID: runID, event: event, jobID: jobID})
}

func (e *Engine) commitEvent(ctx context.Context, r request) error {
	r.bytes = eventBytes(r.event)
	_, err := db.RetryTransient(ctx, func() (bool, error) { return e.commit(ctx, r) })
	if err != nil && !errors.Is(err, history.ErrNoRun) {
		return fmt.Errorf("store an event of run %s: %w", r.runID, err)
	}
	return nil
}

// eventBytes estimates how much is written for an event. Some values are stored twice.
func eventBytes(event run.Event) int {
	const rowOverhead = 150
	reported, _ := event.(run.Reported)
	switch outcome := reported.Outcome.(type) {
	case run.Done:
		return len(reported.Input) + len(reported.Log) + len(outcome.Output)
	case run.Failure:
		return len(reported.Input) + len(reported.Log) + 2*len(outcome.Output)
	case run.Kept:
		return len(outcome.Output)
	case run.Planned:
		total := 0
		for _, item := range outcome.Items {
			total += len(item.Value) + rowOverhead*(1+len(item.Earlier))
		}
		return total
	default:
		return 2 * len(reported.Input)
	}
}

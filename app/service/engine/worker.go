package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"millrace/app/adapter/panics"
	"millrace/app/core/run"
	"millrace/app/service/live"
	"millrace/db"
)

// workAttempt gives River an error only if the event could not be stored at
// all. Retrying a step is for Advance alone, so a job that River runs a second
// time doesn't repeat the step: it reports that the first run was lost.
func (e *Engine) workAttempt(ctx context.Context, job *river.Job[attemptArgs]) (err error) {
	defer e.hold(job.ID)()
	t := job.Args.target
	event := run.Event(run.Interrupted{Ref: t.Ref})
	if job.Attempt == 1 {
		if event, err = e.attempt(ctx, job); err != nil || event == nil {
			return giveBack(t, err)
		}
	}
	err = e.reportFrom(job.ID, t.RunID, event)
	if reported, ok := event.(run.Reported); ok && err != nil && e.life.Err() == nil {
		slog.Error("store a step's result", "run", t.RunID, "error", err)
		reported.Input, reported.Notes = "", nil
		reported.Outcome = run.Failure{Message: "the step ran, but its result could not be stored; the server's log has the cause"}
		err = e.reportFrom(job.ID, t.RunID, reported)
	}
	return giveBack(t, err)
}

// giveBack hides the cause from River, which would not count a job's run if that were a cancellation.
func giveBack(t target, err error) error {
	if err == nil {
		return nil
	}
	slog.Error("work a job", "run", t.RunID, "error", err)
	return errors.New(err.Error())
}

// attempt does a step's work, outside any transaction. It returns no event if the attempt is stale.
func (e *Engine) attempt(ctx context.Context, fetched *river.Job[attemptArgs]) (run.Event, error) {
	t := fetched.Args.target
	wanted, abort := context.WithCancel(ctx)
	defer abort()
	checkAbort := func() { panics.Go("check an abort", func() { e.abortIfStale(wanted, t, abort) }) }
	defer e.Hub.On(live.AttemptAborted(t.RunID), checkAbort)()

	j, err := e.justCommitted(t), error(nil)
	if j == nil {
		j, err = e.confirm(ctx, t)
	} else { // An abort may have been signalled before we listened.
		defer time.AfterFunc(trusted, checkAbort).Stop()
	}
	switch {
	case err != nil || j == nil:
		return nil, err
	case j.visit.Withholds(j.task):
		return run.Withdrawn{Ref: t.Ref}, nil
	}
	j.began = *fetched.AttemptedAt
	do, err := patiently(ctx, func() (action, error) { return j.ready(ctx) })
	if err != nil && ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		slog.Error("read a step's data", "run", t.RunID, "error", err)
		const unread = "the step did not run, because its data could not be read; the server's log has the cause"
		do = settled(run.Failure{Message: unread, Cause: run.CauseUntried})
	}
	trace, outcome := do(wanted)
	if _, failed := outcome.(run.Failure); failed && wanted.Err() != nil {
		return run.Interrupted{Ref: t.Ref}, nil
	}
	trace.Started = j.began
	return run.Reported{Ref: t.Ref, Trace: trace, Outcome: j.unattended(outcome)}, nil
}

// confirm returns nil if the run no longer waits for the job.
func (e *Engine) confirm(ctx context.Context, t target) (*job, error) {
	row, state, err := e.readState(ctx, t.RunID)
	if db.IsNoRows(err) {
		return nil, nil
	}
	visit, task := state.Find(t.Ref, run.Attempting)
	if visit == nil {
		return nil, err
	}
	j := &job{Engine: e, target: t, row: row, visit: visit, task: task}
	return j, decode(row.Lineage, &j.lineage)
}

func (e *Engine) readState(ctx context.Context, id uuid.UUID) (row db.RunStateRow, state run.State, err error) {
	row, err = patiently(ctx, func() (db.RunStateRow, error) {
		return e.reads.RunState(ctx, db.RunStateParams{ID: id, Small: smallValue})
	})
	switch {
	case err != nil:
		err = fmt.Errorf("read run %s: %w", id, err)
	case row.State == "":
		state, err = patiently(ctx, func() (run.State, error) { return e.largeState(ctx, id, row.Revision) })
	default:
		err = decode(row.State, &state)
	}
	return row, state, err
}

func (e *Engine) abortIfStale(ctx context.Context, t target, abort func()) {
	if c, err := e.confirm(ctx, t); c == nil && err == nil {
		abort()
	}
}

func (e *Engine) report(runID uuid.UUID, event run.Event) error { return e.reportFrom(0, runID, event) }

// reportFrom retries the commit, never the work, for as long as the database is away.
func (e *Engine) reportFrom(jobID int64, runID uuid.UUID, event run.Event) error {
	r := request{runID: runID, event: event, bytes: weigh(event), job: jobID}
	_, err := patiently(e.life, func() (bool, error) { return e.commit(e.life, r) })
	if errors.Is(err, errNoRun) {
		return nil
	}
	return err
}

func weigh(event run.Event) int {
	reported, _ := event.(run.Reported)
	switch outcome := reported.Outcome.(type) {
	case run.Done:
		return len(reported.Input) + len(reported.Log) + len(outcome.Output)
	case run.Failure:
		return len(reported.Input) + len(reported.Log) + 2*len(outcome.Output)
	case run.Kept:
		return len(outcome.Output)
	case run.Planned:
		bytes := 0
		for _, item := range outcome.Items {
			bytes += len(item.Value) + 150*(1+len(item.Earlier))
		}
		return bytes
	default:
		return 2 * len(reported.Input)
	}
}

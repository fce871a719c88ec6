package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"millrace/app/live"
	"millrace/app/run"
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
	err = e.report(t.Run, event)
	if reported, ok := event.(run.Reported); ok && err != nil && e.life.Err() == nil {
		slog.Error("store a step's result", "run", t.Run, "error", err)
		reported.Input, reported.Notes = "", nil
		reported.Outcome = run.Failure{Message: "the step ran, but its result could not be stored; the server's log has the cause"}
		err = e.report(t.Run, reported)
	}
	return giveBack(t, err)
}

// giveBack hides the cause from River, which would not count a job's run if that were a cancellation.
func giveBack(t target, err error) error {
	if err == nil {
		return nil
	}
	slog.Error("work a job", "run", t.Run, "error", err)
	return errors.New(err.Error())
}

// attempt does a step's work, outside any transaction. It returns no event if the attempt is stale.
func (e *Engine) attempt(ctx context.Context, job *river.Job[attemptArgs]) (run.Event, error) {
	t := job.Args.target
	wanted, abort := context.WithCancel(ctx)
	defer abort()
	defer e.Hub.On(live.AttemptAborted(t.Run), func() { go e.abortIfStale(wanted, t, abort) })()

	c, err := e.confirm(ctx, t)
	switch {
	case err != nil || c == nil:
		return nil, err
	case c.stopping:
		return run.Withdrawn{Ref: t.Ref}, nil
	}
	attempt, err := e.prepare(ctx, c)
	if err != nil && ctx.Err() == nil {
		slog.Error("read a step's data", "run", t.Run, "error", err)
		failure := run.Failure{Message: "the step did not run, because its data could not be read; the server's log has the cause"}
		return run.Reported{Ref: t.Ref, Trace: run.Trace{Started: *job.AttemptedAt}, Outcome: failure}, nil
	} else if err != nil {
		return nil, err
	}
	trace, outcome := attempt.Execute(wanted)
	if _, failed := outcome.(run.Failure); failed && wanted.Err() != nil {
		return run.Interrupted{Ref: t.Ref}, nil
	}
	if _, asks := outcome.(run.Ask); asks && e.NobodyToAsk != "" {
		outcome = run.Failure{Message: e.NobodyToAsk}
	}
	trace.Started = *job.AttemptedAt
	return run.Reported{Ref: t.Ref, Trace: trace, Outcome: outcome}, nil
}

// claim is an attempt that its run was still waiting for, a moment ago.
type claim struct {
	target
	tenantID, versionID int64
	step                string
	stopping            bool
}

func (e *Engine) confirm(ctx context.Context, t target) (*claim, error) {
	row, err := patiently(ctx, func() (db.RunStateRow, error) { return e.reads.RunState(ctx, t.Run) })
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", t.Run, err)
	}
	state, err := decodeState(row.State)
	visit, current := state.Find(t.Ref, run.Attempting)
	if !current {
		return nil, err
	}
	return &claim{target: t, tenantID: row.TenantID, versionID: row.VersionID, step: visit.Step, stopping: state.Stop != nil}, nil
}

func (e *Engine) abortIfStale(ctx context.Context, t target, abort func()) {
	if c, err := e.confirm(ctx, t); c == nil && err == nil {
		abort()
	}
}

// report retries the commit, never the work, for as long as the database is away.
func (e *Engine) report(runID uuid.UUID, event run.Event) error {
	r := request{runID: runID, event: event, bytes: weigh(event)}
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
		return len(reported.Input) + len(outcome.Output)
	case run.Failure:
		return len(reported.Input) + 2*len(outcome.Output)
	default:
		return 2 * len(reported.Input)
	}
}

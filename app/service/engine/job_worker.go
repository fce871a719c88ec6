package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/panics"
	"millrace/app/core/run"
	"millrace/app/service/live"
	"millrace/app/service/queue"
	"millrace/db"
)

// attemptArgs is the job that does one stage of one task.
type attemptArgs struct {
	target
	// Owner is the run's tenant and workflow, between which workers are shared.
	Owner queue.Owner `json:"owner,omitempty"`
}

func newAttemptArgs(r *lockedRun, ref run.Ref) attemptArgs {
	owner := strconv.FormatInt(r.tenant.ID, 10) + "/" + r.workflowID.String()
	return attemptArgs{target: target{RunID: r.id, Ref: ref}, Owner: queue.Owner(owner)}
}

func (a attemptArgs) JobOwner() queue.Owner { return a.Owner }

func (attemptArgs) Kind() string { return "attempt" }

// workAttempt returns an error only if no event could be stored at all. Retrying a step is for Advance alone,
// so a job that is fetched a second time doesn't repeat the step: it reports that the first try was lost.
func (e *Engine) workAttempt(ctx context.Context, fetched queue.Job[attemptArgs]) error {
	t := fetched.Args.target
	if fetched.Repeat {
		return e.finishJob(fetched.ID, t.RunID, run.Interrupted{Ref: t.Ref})
	}
	ctx, releaseMemory := e.config.Memory.WithShare(ctx, memory.Attempts)
	defer releaseMemory()
	event, err := e.attempt(ctx, t, fetched.FetchedAt)
	if err != nil {
		return fmt.Errorf("make an attempt of run %s: %w", t.RunID, err)
	}
	if event == nil {
		return nil
	}
	err = e.finishJob(fetched.ID, t.RunID, event)
	reported, hasResult := event.(run.Reported)
	if err == nil || !hasResult || e.lifetime.Err() != nil {
		return err
	}

	// The database refuses something in the result. The step fails, so that the run doesn't wait for ever.
	slog.Error("store a step's result", "run", t.RunID, "error", err)
	reported.Input = ""
	reported.Notes = nil
	reported.Outcome = run.Failure{Message: "the step ran, but its result could not be stored; the server's log has the cause"}
	return e.finishJob(fetched.ID, t.RunID, reported)
}

// recoverAttempt tells the run that the attempt's server has died. Advance decides whether the step is tried again.
func (e *Engine) recoverAttempt(ctx context.Context, args attemptArgs) error {
	return e.report(ctx, args.RunID, run.Interrupted{Ref: args.Ref})
}

// attempt does a job's work, outside any transaction. It returns no event if the run no longer waits for the job.
func (e *Engine) attempt(ctx context.Context, t target, began time.Time) (run.Event, error) {
	// workCtx also ends when the run gives up on the attempt, as a forced cancel does.
	workCtx, abort := context.WithCancel(ctx)
	defer abort()
	checkAbort := func() {
		panics.Go("check an abort", func() { e.abortIfStale(workCtx, t, abort) })
	}
	stopListening := e.config.Hub.On(live.AttemptAborted(t.RunID), checkAbort)
	defer stopListening()

	j := e.newJob(t, e.states.justCommitted(t.RunID))
	if j != nil {
		// That state may be older than an abort which was signalled before we listened, so look again once.
		defer time.AfterFunc(trustWindow, checkAbort).Stop()
	} else {
		var err error
		j, err = e.readJob(ctx, t)
		if err != nil || j == nil {
			return nil, err
		}
	}
	if j.visit.MustWithdraw(j.task) {
		return run.Withdrawn{Ref: t.Ref}, nil
	}

	j.began = began
	action, err := db.RetryTransient(ctx, func() (Action, error) { return j.load(ctx) })
	if err != nil && ctx.Err() != nil {
		return nil, err
	}
	if err != nil {
		slog.Error("read a step's data", "run", t.RunID, "error", err)
		action = failUntried(errors.New("the step did not run, because its data could not be read; the server's log has the cause"))
	}
	trace, outcome := action(workCtx)
	if _, failed := outcome.(run.Failure); failed && workCtx.Err() != nil {
		return run.Interrupted{Ref: t.Ref}, nil
	}
	trace.Started = began
	outcome = j.overrides.AdjustOutcome(outcome)
	return run.Reported{Ref: t.Ref, Trace: trace, Outcome: e.failIfNobodyToAsk(outcome)}, nil
}

// readJob asks the database whether the run still waits for a job, and returns nil if it doesn't.
func (e *Engine) readJob(ctx context.Context, t target) (*job, error) {
	current, err := e.readSnapshot(ctx, t.RunID)
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return e.newJob(t, current), nil
}

func (e *Engine) abortIfStale(ctx context.Context, t target, abort func()) {
	j, err := e.readJob(ctx, t)
	if err == nil && j == nil {
		abort()
	}
}

func (e *Engine) failIfNobodyToAsk(outcome run.Outcome) run.Outcome {
	switch outcome.(type) {
	case run.Ask, run.Pause:
		if e.config.NobodyToAsk != "" {
			return run.Failure{Message: e.config.NobodyToAsk}
		}
	}
	return outcome
}

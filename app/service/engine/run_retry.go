package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/background"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/service/history"
	"millrace/db"
)

// Retry starts a new run of the workflow's current version, which keeps what the
// failed or cancelled one had completed. A run has at most one retry, since a
// second would repeat what the first has done: asking again goes on from the latest.
func (e *Engine) Retry(ctx context.Context, caller access.Caller, id uuid.UUID) (uuid.UUID, error) {
	r, err := e.history.Run(ctx, caller.Tenant, id, history.Brief)
	if err != nil {
		return uuid.Nil, err
	}
	if !r.CanRetry() {
		return uuid.Nil, whyNoRetry(r.Summary)
	}
	retry, err := e.history.RetriedAs(ctx, caller.Tenant, r.Summary)
	if err != nil {
		return uuid.Nil, err
	}
	if retry == uuid.Nil {
		return e.launchRetry(ctx, caller, r)
	}
	status, err := e.history.Status(ctx, caller.Tenant, retry)
	if err != nil {
		return uuid.Nil, err
	}
	if status == run.Failed || status == run.Cancelled {
		return e.Retry(ctx, caller, retry)
	}
	return retry, nil
}

func whyNoRetry(r history.Summary) error {
	switch {
	case r.ParentID() != uuid.Nil:
		return problem.New(problem.Conflict,
			"This is a child run. Retry the run %s, which takes its children up where they stopped.", r.RootID(r.ID))
	case r.Trigger == run.TriggerTest:
		return problem.New(problem.Conflict, "This is a test. Start it again from the editor, or from its evaluation.")
	default:
		return problem.New(problem.Conflict, "The run is %s. Only one that failed or was cancelled can be retried.", r.Status)
	}
}

func (e *Engine) launchRetry(ctx context.Context, caller access.Caller, r *history.Run) (uuid.UUID, error) {
	w, err := e.catalog.InEnvironment(ctx, caller, r.WorkflowID.String(), r.Environment)
	if err != nil {
		return uuid.Nil, err
	}
	if err := e.awaitChildren(ctx, caller.Tenant, r.ID); err != nil {
		return uuid.Nil, err
	}
	data, err := e.history.StartData(ctx, caller.Tenant, r.ID)
	if err != nil {
		return uuid.Nil, err
	}
	if _, err := w.Definition.Bind(data.Inputs); err != nil && w.Broken == nil {
		return uuid.Nil, problem.New(problem.Conflict, "The workflow's inputs have been edited, and this run's no longer fit them. "+
			"Start a new run, or put the inputs back as they were.\n%v", err)
	}
	restart, err := e.history.PlanRestart(ctx, caller.Tenant, r, w.Definition)
	if err != nil {
		return uuid.Nil, err
	}
	id, err := e.Launch(ctx, Launch{
		Workflow: w,
		Inputs:   data.Inputs,
		Payload:  data.Payload,
		Request:  data.Request,
		Trigger:  r.Trigger,
		By:       &caller,
		Meta: run.Meta{
			Earlier:   slices.Concat([]uuid.UUID{r.ID}, r.Earlier),
			Restart:   restart,
			FailedRun: r.FailedRun,
			Chat:      r.Chat,
			Starters:  r.Starters,
		},
	})
	if db.IsOrphan(err) { // The run has just been deleted for its age.
		return uuid.Nil, history.ErrNoRun
	}
	return id, err
}

// awaitChildren waits until a cancel has reached the whole tree. A retry can only keep the work of a child that has ended.
func (e *Engine) awaitChildren(ctx context.Context, tenant access.Tenant, rootID uuid.UUID) error {
	const longestWait, pause = 30 * time.Second, 250 * time.Millisecond
	for range longestWait / pause {
		open, err := e.queries.HasOpenChildren(ctx, db.HasOpenChildrenParams{TenantID: tenant.ID, RootID: rootID})
		if err != nil {
			return fmt.Errorf("look for children that have not ended: %w", err)
		}
		if !open {
			return nil
		}
		if !background.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	return problem.New(problem.Conflict, "The run's children are still being cancelled. Try again in a moment.")
}

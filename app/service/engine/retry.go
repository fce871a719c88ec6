package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

func retryKey(id uuid.UUID) []byte { return startKey("retry", id.String()) }

// Retry starts a new run of the workflow's current version, which keeps what the
// failed or cancelled one had completed. A run has at most one retry, since a
// second would repeat what the first has done: asking again goes on from the latest.
func (e *Engine) Retry(ctx context.Context, caller access.Caller, id uuid.UUID) (uuid.UUID, error) {
	r, err := e.Run(ctx, caller.Tenant, id, Detail{Visits: 1})
	switch {
	case err != nil:
		return uuid.Nil, err
	case r.ParentID() != uuid.Nil:
		return uuid.Nil, problem.New(problem.Conflict, "This is a child run. Retry the run %s, which takes its children up where they stopped.", r.Ancestors[0])
	case r.Test != nil:
		return uuid.Nil, problem.New(problem.Conflict, "This is a test. Start it again from the editor, or from its evaluation.")
	case !r.CanRetry():
		return uuid.Nil, problem.New(problem.Conflict, "The run is %s. Only one that failed or was cancelled can be retried.", r.Status)
	}
	next, err := e.RetriedAs(ctx, caller.Tenant, r.Summary)
	if err != nil {
		return uuid.Nil, err
	}
	if next == uuid.Nil {
		if next, err = e.launchRetry(ctx, caller, r); db.IsOrphan(err) { // It has just been deleted for its age.
			err = errNoRun
		}
		return next, err
	}
	if status, err := e.status(ctx, caller.Tenant, next); err != nil || status != run.Failed && status != run.Cancelled {
		return next, err
	}
	return e.Retry(ctx, caller, next)
}

// CanRetry reports whether Retry would take the run.
func (s Summary) CanRetry() bool {
	return (s.Status == run.Failed || s.Status == run.Cancelled) && s.ParentID() == uuid.Nil && s.Test == nil
}

// RetriedAs finds a run's retry; uuid.Nil if it has none.
func (e *Engine) RetriedAs(ctx context.Context, tenant access.Tenant, r Summary) (uuid.UUID, error) {
	id, err := e.reads.RunByStartKey(ctx, db.RunByStartKeyParams{TenantID: tenant.ID, WorkflowID: r.workflowID, StartKey: retryKey(r.ID)})
	if db.IsNoRows(err) {
		return uuid.Nil, nil
	}
	return id, err
}

func (e *Engine) launchRetry(ctx context.Context, caller access.Caller, r *Run) (uuid.UUID, error) {
	w, err := e.Catalog.InEnvironment(ctx, caller, r.workflowID.String(), r.Environment)
	if err != nil {
		return uuid.Nil, err
	}
	data, err := e.reads.RunData(ctx, db.RunDataParams{TenantID: caller.Tenant.ID, ID: r.ID})
	if err != nil {
		return uuid.Nil, err
	}
	inputs, payload, err := decodeData(data)
	if err != nil {
		return uuid.Nil, err
	}
	if _, err := w.Definition.Bind(inputs); err != nil && w.Broken == nil {
		return uuid.Nil, problem.New(problem.Conflict, "The workflow's inputs have been edited, and this run's no longer fit them. Start a new run, or put the inputs back as they were.\n%v", err)
	}
	restart, err := e.restart(ctx, caller.Tenant, r, w.Definition)
	if err != nil {
		return uuid.Nil, err
	}
	return e.Launch(ctx, Launch{
		Workflow: w, Inputs: inputs, Payload: payload, Trigger: r.Trigger, By: &caller,
		lineage: Lineage{Earlier: slices.Concat([]uuid.UUID{r.ID}, r.Earlier), Restart: restart, Handles: r.Handles, Chat: r.Chat, Starters: r.Starters},
	})
}

func decodeData(data db.RunDataRow) (inputs *value.Object, payload any, _ error) {
	inputs, err := value.JSON(data.Inputs).Object()
	payload, payloadErr := value.JSON(data.Payload).Value()
	return inputs, payload, cmp.Or(err, payloadErr)
}

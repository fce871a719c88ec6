package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/app/service/queue"
	"millrace/db"
)

// errorWorkflowArgs is the job that starts a failed run's error workflow. It may safely be worked twice.
type errorWorkflowArgs struct{ target }

func (errorWorkflowArgs) Kind() string { return "alert" }

func needsErrorWorkflow(status run.Status, def *workflow.Definition, meta *run.Meta) bool {
	return status == run.Failed && def.ErrorWorkflow != "" && meta.StartsErrorWorkflow()
}

// enqueueErrorWorkflow is a RunHook.
func enqueueErrorWorkflow(tx *Tx, event RunEvent) {
	if needsErrorWorkflow(event.State.Status, event.Definition, event.Meta) {
		tx.Enqueue(errorWorkflowArgs{target{RunID: event.RunID}}, quickQueue)
	}
}

func (e *Engine) workErrorWorkflow(_ context.Context, job queue.Job[errorWorkflowArgs]) error {
	return e.ensureErrorWorkflow(e.lifetime, job.Args)
}

// ensureErrorWorkflow returns an error only if trying again later may help.
func (e *Engine) ensureErrorWorkflow(ctx context.Context, args errorWorkflowArgs) error {
	_, err := db.RetryTransient(ctx, func() (uuid.UUID, error) { return e.StartErrorWorkflow(ctx, args.RunID) })
	if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Code != problem.Unavailable {
		slog.Error("a failed run's error workflow can't be started", "run", args.RunID, "error", err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("start the error workflow of run %s: %w", args.RunID, err)
	}
	return nil
}

// StartErrorWorkflow returns the run of a failed run's error workflow, and starts it unless that has been done.
// It returns uuid.Nil if the run needs none.
func (e *Engine) StartErrorWorkflow(ctx context.Context, runID uuid.UUID) (uuid.UUID, error) {
	row, err := e.queries.RunState(ctx, db.RunStateParams{ID: runID})
	if db.IsNoRows(err) {
		return uuid.Nil, history.ErrNoRun
	}
	if err != nil {
		return uuid.Nil, fmt.Errorf("find the run's tenant: %w", err)
	}
	tenant := access.Tenant{ID: row.TenantID, OrganizationID: row.OrganizationID}
	failed, err := e.history.Run(ctx, tenant, runID, history.Brief)
	if err != nil {
		return uuid.Nil, err
	}
	if !needsErrorWorkflow(failed.Status, failed.Definition, &failed.Meta) {
		return uuid.Nil, nil
	}
	handler, err := e.catalog.Workflow(ctx, tenant, failed.Definition.ErrorWorkflow)
	if err != nil {
		return uuid.Nil, err
	}
	payload := value.NewObject(
		"workflow", failed.Workflow,
		"run", runID.String(),
		"step", failed.Stop.Step,
		"error", failed.Stop.Message,
	)
	return e.Launch(ctx, Launch{
		Workflow: handler,
		Inputs:   handler.Definition.InputsFromPayload(payload),
		Payload:  payload,
		Trigger:  run.TriggerError,
		Key:      runID.String(),
		Meta:     run.Meta{FailedRun: runID},
	})
}

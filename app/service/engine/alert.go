package engine

import (
	"context"
	"errors"
	"log/slog"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// alertArgs is the job that starts a failed run's error workflow. It is inserted
// in the transaction that fails the run, and may safely be worked twice.
type alertArgs struct{ target }

func (alertArgs) Kind() string { return "alert" }

// alerts is false below an error workflow too, or its failing child could start it again for ever.
func alerts(status run.Status, errorWorkflow string, l Lineage) bool {
	return status == run.Failed && errorWorkflow != "" && l.Handles == uuid.Nil && l.Test == nil
}

func (e *Engine) workAlert(_ context.Context, job *river.Job[alertArgs]) error {
	defer e.hold(job.ID)()
	return giveBack(job.Args.target, e.alertPatiently(job.Args.RunID))
}

func (e *Engine) alertPatiently(runID uuid.UUID) error {
	_, err := patiently(e.life, func() (uuid.UUID, error) { return e.Alert(e.life, runID) })
	if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Code != problem.Unavailable {
		slog.Error("a failed run's error workflow can't be started", "run", runID, "error", err)
		return nil
	}
	return err
}

// Alert returns the run of a failed run's error workflow, and starts it if need be. It is uuid.Nil if none is due.
func (e *Engine) Alert(ctx context.Context, runID uuid.UUID) (uuid.UUID, error) {
	row, err := e.reads.RunState(ctx, db.RunStateParams{ID: runID})
	if err != nil {
		return uuid.Nil, noRun(err)
	}
	tenant := access.Tenant{ID: row.TenantID, OrganizationID: row.OrganizationID}
	failed, err := e.Run(ctx, tenant, runID, Detail{Visits: 1})
	if err != nil || !alerts(failed.Status, failed.Definition.ErrorWorkflow, failed.Lineage) {
		return uuid.Nil, err
	}
	handler, err := e.Catalog.Workflow(ctx, tenant, failed.Definition.ErrorWorkflow)
	if err != nil {
		return uuid.Nil, err
	}
	payload := value.NewObject("workflow", failed.Workflow, "run", runID.String(), "step", failed.Stop.Step, "error", failed.Stop.Message)
	return e.Launch(ctx, Launch{
		Workflow: handler, Inputs: handler.Definition.Pick(payload), Payload: payload,
		Trigger: Error, Key: runID.String(), lineage: Lineage{Handles: runID},
	})
}

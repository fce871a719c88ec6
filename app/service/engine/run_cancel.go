package engine

import (
	"context"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/service/audit"
)

// Cancel stops a run and its children. With force, it doesn't wait for the attempts in progress.
// A run that has ended, or is already being cancelled, is left as it is.
func (e *Engine) Cancel(ctx context.Context, caller access.Caller, id uuid.UUID, force bool) error {
	r, err := e.history.Summary(ctx, caller.Tenant, id)
	if err != nil {
		return err
	}
	how := ""
	if force {
		how = ", by force"
	}
	entry := audit.NewEntry(caller, "run.cancel", r.Workflow, "Run %s%s", id, how)
	_, err = e.commit(ctx, request{runID: id, event: run.Cancel{Actor: caller.Name, Force: force}, audit: &entry})
	return err
}

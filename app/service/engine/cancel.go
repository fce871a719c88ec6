package engine

import (
	"context"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/service/audit"
	"millrace/db"
)

// Cancel stops a run and its children. A run that has ended, or is already being cancelled, is left as it is.
func (e *Engine) Cancel(ctx context.Context, caller access.Caller, id uuid.UUID, force bool) error {
	row, err := e.reads.GetRun(ctx, db.GetRunParams{TenantID: caller.Tenant.ID, ID: id})
	if err != nil {
		return noRun(err)
	}
	how := ""
	if force {
		how = ", by force"
	}
	entry := audit.Did(caller, "run.cancel", row.Name, "Run %s%s", id, how)
	_, err = e.commit(ctx, request{runID: id, event: run.Cancel{Actor: caller.Name, Force: force}, entry: &entry})
	return err
}

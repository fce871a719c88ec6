package history

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// SavedState is what a workflow's runs have saved.
type SavedState struct {
	// Data is "{}" until a run has saved something.
	Data value.JSON
	// By is the run that wrote last. It is uuid.Nil after a reset, or once that run is deleted.
	By uuid.UUID
	At time.Time
}

// SavedState reads a workflow's state as it is now.
func (h *History) SavedState(ctx context.Context, tenant access.Tenant, workflowID uuid.UUID) (SavedState, error) {
	row, err := h.queries.GetState(ctx, db.GetStateParams{TenantID: tenant.ID, WorkflowID: workflowID})
	if db.IsNoRows(err) {
		return SavedState{Data: "{}"}, nil
	}
	if err != nil {
		return SavedState{}, fmt.Errorf("read the workflow's state: %w", err)
	}
	return SavedState{Data: value.JSON(row.Data), By: db.IDOrNil(row.WrittenBy), At: row.WrittenAt}, nil
}

// StateAtStart returns the workflow's state as a run found it, or nil if the workflow uses none.
func (h *History) StateAtStart(ctx context.Context, tenant access.Tenant, id uuid.UUID) (*value.Object, error) {
	data, err := h.queries.StateRead(ctx, db.StateReadParams{TenantID: tenant.ID, RunID: id})
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the state that run %s found: %w", id, err)
	}
	return value.JSON(data).Object()
}

// StateToSave returns the saveState that a completed run has rendered, whether or not the run was one to write it.
func (h *History) StateToSave(ctx context.Context, tenant access.Tenant, r *Run) (*value.Object, error) {
	if r.Status != run.Completed || !r.Definition.UsesState {
		return value.NewObject(), nil
	}
	attempts, err := h.attempts(ctx, tenant, run.VisitRef{Run: r.ID}, paging.Request{Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(attempts.Items) == 0 {
		return value.NewObject(), nil
	}
	rendered, _ := attempts.Items[0].Input.Object() // It was written by Encode.
	return rendered.Object("saveState").Without(), nil
}

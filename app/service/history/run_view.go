package history

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/adapter/callback"
	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/db"
)

// MaxRunsAhead caps the count of the runs that are queued ahead of one.
const MaxRunsAhead = 1000

// RunView is a run as one caller is shown it, on its page or through the API.
type RunView struct {
	*Run
	// Callbacks has the address of each visit that waits for one, by the visit's number.
	// It is empty for a caller who may not end waits.
	Callbacks map[int]string
	// RestartsFrom is the first completed step that a retry would do again, to fill a new workspace.
	// A step of a child run that has a workspace of its own is given as workflow/step.
	RestartsFrom string
	// Position is nil unless the run waits for a slot.
	Position *QueuePosition
}

// QueuePosition is where a queued run stands under its workflow's concurrency limit.
type QueuePosition struct {
	Key   string
	Limit int
	// Ahead counts the queued runs before it, up to MaxRunsAhead.
	Ahead int
	// Holders lists the first few of the runs that hold the slots.
	Holders []uuid.UUID
}

// View reads a run for a caller.
func (h *History) View(ctx context.Context, caller access.Caller, id uuid.UUID, detail Detail) (RunView, error) {
	r, err := h.Run(ctx, caller.Tenant, id, detail)
	if err != nil {
		return RunView{}, err
	}
	restartsFrom, err := h.restartsFrom(ctx, caller.Tenant, r)
	if err != nil {
		return RunView{}, err
	}
	position, err := h.queuePosition(ctx, caller.Tenant, r.Summary)
	if err != nil {
		return RunView{}, err
	}
	return RunView{Run: r, Callbacks: h.callbackAddresses(caller, r), RestartsFrom: restartsFrom, Position: position}, nil
}

func (h *History) callbackAddresses(caller access.Caller, r *Run) map[int]string {
	if !caller.Can(access.Trigger) {
		return nil
	}
	addresses := map[int]string{}
	for _, v := range r.Visits {
		if v.Status == run.Waiting && r.Definition.Step(v.Step).Type.WaitsForCallback {
			addresses[v.Number] = h.callbacks.Of(callback.Wait{Origin: r.OriginID(r.ID), Step: v.Step})
		}
	}
	return addresses
}

func (h *History) queuePosition(ctx context.Context, tenant access.Tenant, r Summary) (*QueuePosition, error) {
	if r.Status != run.Queued || r.Slot == nil {
		return nil, nil
	}
	row, err := h.queries.PlaceInLine(ctx, db.PlaceInLineParams{TenantID: tenant.ID, RunID: r.ID, Most: MaxRunsAhead})
	if db.IsNoRows(err) || row.Held {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the run's place in the queue: %w", err)
	}
	return &QueuePosition{Key: r.Slot.Key, Limit: row.Capacity, Ahead: row.Ahead, Holders: row.Holders}, nil
}

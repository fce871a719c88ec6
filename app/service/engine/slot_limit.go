package engine

import (
	"context"
	"fmt"
	"math"
	"time"

	"millrace/app/service/catalog"
	"millrace/db"
)

// limitAlarm brings a workflow's queued runs under its new concurrency limit.
const limitAlarm AlarmKind = "limit"

func slotCapacity(w catalog.Workflow) int {
	if w.Definition.Concurrency.Limit == 0 {
		return math.MaxInt32
	}
	return w.Definition.Concurrency.Limit
}

// SyncLimit has the runs that are already queued go by a workflow's new concurrency limit.
// The work is left to an alarm, since a save that waited for the slots' lock could deadlock with a tick.
func (tx *Tx) SyncLimit(ctx context.Context, w catalog.Workflow) error {
	differs, err := tx.HasOtherCapacity(ctx, db.HasOtherCapacityParams{
		TenantID: w.Tenant.ID, WorkflowID: w.ID, Capacity: slotCapacity(w),
	})
	if err != nil {
		return fmt.Errorf("compare the concurrency limit: %w", err)
	}
	if differs {
		tx.SetAlarm(Alarm{For: limitAlarm, Tenant: w.Tenant, Workflow: w.ID, At: tx.Now})
	}
	return nil
}

func (e *Engine) applyLimit(ctx context.Context, alarm Alarm, _ time.Time) error {
	return e.Transact(ctx, func(tx *Tx) error {
		tenants := []int64{alarm.Tenant.ID}
		if err := tx.LockSlots(ctx, tenants); err != nil {
			return fmt.Errorf("lock the slots: %w", err)
		}
		w, err := e.catalog.WorkflowIn(ctx, tx.Queries, alarm.Tenant, alarm.Workflow.String())
		if err != nil {
			return err
		}
		lanes, err := tx.SetCapacity(ctx, db.SetCapacityParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Capacity: slotCapacity(w)})
		if err != nil {
			return fmt.Errorf("set the concurrency limit: %w", err)
		}
		tx.inner.slots = slotChanges{tenants: tenants, lanes: lanes, mayDeadlock: true}
		return nil
	})
}

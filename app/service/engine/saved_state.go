package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/db"
)

// A workflow's saved state is copied for each run as it begins, and written by the transaction that completes the run.

// ResetState empties a workflow's saved state.
func (e *Engine) ResetState(ctx context.Context, caller access.Caller, w catalog.Workflow) error {
	return e.Transact(ctx, func(tx *Tx) error {
		if err := tx.LockState(ctx, w.ID); err != nil {
			return fmt.Errorf("lock the saved state: %w", err)
		}
		tx.Record(audit.NewEntry(caller, "workflow.reset", w.Name, "Its saved state"))
		return writeState(ctx, tx.Queries, db.WriteStateParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Data: "{}"})
	})
}

// copySavedState is a RunHook. It gives a run that begins the state that all its steps will read.
func copySavedState(tx *Tx, event RunEvent) {
	if event.From == run.Queued && !event.State.Status.Ended() && event.Definition.UsesState {
		db.Push(&tx.inner.writes.copyStateFor, event.RunID)
	}
}

// stateToSave returns the rendered saveState if the event carries one, and otherwise "".
func stateToSave(event run.Event) value.JSON {
	reported, _ := event.(run.Reported)
	done, _ := reported.Outcome.(run.Done)
	return done.Saves
}

// lockSavedStates locks the states that the requests will write. It never waits.
func (t *transaction) lockSavedStates(ctx context.Context, requests []*request) error {
	var params db.TryLockStatesParams
	for _, r := range requests {
		locked := t.runs[r.runID]
		if locked != nil && stateToSave(r.event) != "" && !locked.meta.SkipsStateSave {
			db.Push(&params.RunIds, locked.id)
			db.Push(&params.WorkflowIds, locked.workflowID)
		}
	}
	if len(params.RunIds) == 0 {
		return nil
	}
	refused, err := t.queries.TryLockStates(ctx, params)
	if err != nil {
		return err
	}
	if len(refused) > 0 {
		return t.lockHeld(refused)
	}
	return t.queries.EnsureStates(ctx, params.RunIds)
}

// advanceAndSaveState is advance for an event that may carry a saveState.
// Such an event completes its run and writes the state, or else fails the run.
func (t *transaction) advanceAndSaveState(ctx context.Context, r *lockedRun, event run.Event) (applied bool, err error) {
	saves := stateToSave(event)
	if saves == "" {
		return t.advance(r, event), nil
	}
	current, err := t.queries.GetState(ctx, db.GetStateParams{TenantID: r.tenant.ID, WorkflowID: r.workflowID})
	if err != nil && !db.IsNoRows(err) {
		return false, fmt.Errorf("read the saved state: %w", err)
	}
	outdated, err := t.isOutdatedRetry(ctx, r, current.Revision)
	if err != nil {
		return false, err
	}

	reported := event.(run.Reported)
	data := mergeState(value.JSON(cmp.Or(current.Data, "{}")), saves)
	if len(data) > workflow.MaxState {
		const tooLarge = "saveState would make the workflow's state %d KiB, and the limit is 1 MiB, " +
			"so it was left as it was; save less"
		reported.Input = ""
		reported.Outcome = run.Failure{Message: fmt.Sprintf(tooLarge, len(data)>>10)}
	} else if outdated {
		const note = "no state was saved, because it has been written since the run that this one retries began"
		reported.Notes = append(slices.Clip(reported.Notes), note)
	}
	if !t.advance(r, reported) {
		return false, nil
	}
	if r.state.Status != run.Completed || r.meta.SkipsStateSave || outdated {
		return true, nil
	}
	params := db.WriteStateParams{TenantID: r.tenant.ID, WorkflowID: r.workflowID, Data: string(data), WrittenBy: &r.id}
	if err := writeState(ctx, t.queries, params); err != nil {
		return false, err
	}
	return true, nil
}

// isOutdatedRetry reports whether the state has been written since the first of a retry's runs read it.
// Such a retry keeps old results, so saving them would move the state backwards.
func (t *transaction) isOutdatedRetry(ctx context.Context, r *lockedRun, currentRevision int) (bool, error) {
	if r.meta.Earlier == nil {
		return false, nil
	}
	oldest, err := t.queries.OldestStateRead(ctx, append(slices.Clip(r.meta.Earlier), r.id))
	if err != nil {
		return false, fmt.Errorf("read which state the earlier runs began with: %w", err)
	}
	return oldest != currentRevision, nil
}

func mergeState(state, saves value.JSON) value.JSON {
	merged, _ := state.Object() // Both were written by Encode.
	changed, _ := saves.Object()
	for key, v := range changed.All() {
		merged.Set(key, v)
	}
	return value.Encode(merged)
}

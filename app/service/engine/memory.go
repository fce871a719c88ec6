package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/db"
)

// Memory is what a workflow's runs have saved. By is the run that wrote last; uuid.Nil after a reset, or once it is deleted.
type Memory struct {
	Data value.JSON
	By   uuid.UUID
	At   time.Time
}

// Memory is "{}" until a run has saved something.
func (e *Engine) Memory(ctx context.Context, w catalog.Workflow) (Memory, error) {
	row, err := e.reads.GetState(ctx, db.GetStateParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	if db.IsNoRows(err) {
		return Memory{Data: "{}"}, nil
	}
	return Memory{value.JSON(row.Data), *cmp.Or(row.WrittenBy, &uuid.Nil), row.WrittenAt}, err
}

// Forget resets a workflow's state.
func (e *Engine) Forget(ctx context.Context, caller access.Caller, w catalog.Workflow) error {
	return e.Transact(ctx, func(tx *Tx) error {
		tx.Record(audit.Did(caller, "workflow.reset", w.Name, "Its saved state"))
		return tx.WriteState(ctx, db.WriteStateParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Data: "{}"})
	})
}

// StateRead is the state as a run has it; nil if its workflow uses none.
func (e *Engine) StateRead(ctx context.Context, tenant access.Tenant, id uuid.UUID) (*value.Object, error) {
	data, err := e.reads.StateRead(ctx, db.StateReadParams{TenantID: tenant.ID, RunID: id})
	if db.IsNoRows(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return value.JSON(data).Object()
}

// Saved is the state that a completed run has rendered, whether or not it was one to write it.
func (e *Engine) Saved(ctx context.Context, tenant access.Tenant, r *Run) (*value.Object, error) {
	if r.Status != run.Completed || !r.Definition.UsesState {
		return value.NewObject(), nil
	}
	work, err := e.Work(ctx, tenant, Place{Run: r.ID}, paging.Request{Limit: 1})
	input, _ := append(work.Attempts.Items, Attempt{})[0].Input.Object() // There is none if nothing was saved.
	return input.Object("saveState").Without(), err
}

func (j *job) stateRead(ctx context.Context) (any, error) {
	if c := j.lineage.Case(); c != nil {
		script, err := j.script(ctx, j.row.TenantID, c)
		if err != nil || c.Above != nil {
			return nil, err
		}
		return script.State, nil
	}
	return j.cached(ctx, valueKey{run: j.RunID, kind: "saved"}, func(ctx context.Context) (string, error) {
		return j.reads.StateRead(ctx, db.StateReadParams{TenantID: j.row.TenantID, RunID: j.RunID})
	}, value.JSON.Value)
}

func savesOf(event run.Event) value.JSON {
	reported, _ := event.(run.Reported)
	done, _ := reported.Outcome.(run.Done)
	return done.Saves
}

func (t *transaction) lockStates(ctx context.Context, batch []*request) error {
	var ids []uuid.UUID
	for _, r := range batch {
		if locked := t.runs[r.runID]; locked != nil && savesOf(r.event) != "" && !locked.lineage.Rehearses {
			ids = append(ids, r.runID)
		}
	}
	if ids == nil {
		return nil
	}
	return t.queries.LockStates(ctx, ids)
}

// advanceSaving is advance for any request. The one that completes a run also writes its state, or else fails it.
func (t *transaction) advanceSaving(ctx context.Context, r *lockedRun, event run.Event) (applied bool, _ error) {
	if savesOf(event) == "" {
		return t.advance(r, event), nil
	}
	reported := event.(run.Reported)
	old, err := t.queries.GetState(ctx, db.GetStateParams{TenantID: r.tenantID, WorkflowID: r.workflowID})
	if err != nil && !db.IsNoRows(err) {
		return false, err
	}
	began := old.Revision
	if r.lineage.Earlier != nil {
		if began, err = t.queries.OldestStateRead(ctx, append(slices.Clip(r.lineage.Earlier), r.id)); err != nil {
			return false, err
		}
	}
	data, writes := merged(value.JSON(cmp.Or(old.Data, "{}")), savesOf(event)), !r.lineage.Rehearses && began == old.Revision
	if len(data) > workflow.MaxState {
		reported.Input, reported.Outcome = "", run.Failure{Message: fmt.Sprintf("saveState would make the workflow's state %d KiB, and the limit is 1 MiB, so it was left as it was; save less", len(data)>>10)}
	} else if began != old.Revision {
		reported.Notes = append(slices.Clip(reported.Notes), "no state was saved, because it has been written since the run that this one retries began")
	}
	if applied = t.advance(r, reported); !applied || !writes || r.state.Status != run.Completed {
		return applied, nil
	}
	return true, t.queries.WriteState(ctx, db.WriteStateParams{TenantID: r.tenantID, WorkflowID: r.workflowID, Data: string(data), WrittenBy: &r.id})
}

func merged(state, saves value.JSON) value.JSON {
	all, _ := state.Object() // Both were written by Encode.
	changed, _ := saves.Object()
	for key, v := range changed.All() {
		all.Set(key, v)
	}
	return value.Encode(all)
}

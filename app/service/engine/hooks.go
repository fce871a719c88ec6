package engine

import (
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
)

// RunEvent says that a run's status has changed.
type RunEvent struct {
	RunID      uuid.UUID
	Tenant     access.Tenant
	WorkflowID uuid.UUID
	Meta       *run.Meta
	Definition *workflow.Definition
	StartedAt  time.Time
	// From is the status before, and State.Status the one now. A run is created as queued, and ends exactly once.
	From  run.Status
	State *run.State
}

// IsRoot reports whether the run is no other run's child.
func (e RunEvent) IsRoot() bool { return len(e.Meta.Ancestors) == 0 }

// RunHook reacts to a RunEvent in the transaction that stores it, so the reaction happens exactly when the change does.
//
// Every run on the server waits for that transaction, and it may be rolled back and applied again. So a hook does no I/O
// and changes nothing outside tx: it calls Enqueue, SetAlarm, SetAlarmNow or Record, and leaves the real work to a job.
type RunHook func(tx *Tx, event RunEvent)

// builtInHooks are the engine's own. Other services add theirs with OnRunEvent.
var builtInHooks = []RunHook{
	signalRunLists,
	copySavedState,
	countOutcome,
	deleteRunSecrets,
	enqueueErrorWorkflow,
}

// OnRunEvent adds a hook. It must be called before Start.
func (e *Engine) OnRunEvent(hook RunHook) {
	e.hooks = append(e.hooks, hook)
}

// runHooks is for a run whose status has just changed from another.
func (t *transaction) runHooks(r *lockedRun, from run.Status) {
	event := RunEvent{
		RunID:      r.id,
		Tenant:     r.tenant,
		WorkflowID: r.workflowID,
		Meta:       &r.meta,
		Definition: r.def,
		StartedAt:  r.startedAt,
		From:       from,
		State:      &r.state,
	}
	for _, hook := range t.engine.hooks {
		hook(t.tx, event)
	}
}

// signalRunLists has the pages that list the tenant's runs read them again.
func signalRunLists(tx *Tx, event RunEvent) {
	tx.inner.writes.signal(live.RunsChanged(event.Tenant.ID))
}

// countOutcome adds a run that has ended to the hourly counts behind the charts.
func countOutcome(tx *Tx, event RunEvent) {
	if event.State.Status.Ended() && event.Meta.CountsInCharts() {
		tx.inner.writes.addOutcome(event)
	}
}

package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/app/service/ratelimit"
	"millrace/db"
)

// transaction applies a batch of requests, with one reading of the database's
// clock and a fixed number of statements however large the batch is.
//
// A run and its children share one lock, the root's. So what one of them does
// to another (start, cancel, end) happens in the same transaction, and can't be lost.
// Only the cancel of a large tree is spread over several.
type transaction struct {
	engine *Engine
	// tx is this transaction as hooks and other services see it.
	tx      *Tx
	queries *db.Queries
	// deferred holds the statements that need no answer. They are sent together at the end.
	deferred db.Batch
	now      time.Time
	// isShared is set in the commit loop, where waiting for a lock would hold up every run on the server.
	isShared bool
	// fromMemory is set if the runs come from this server's memory, and nothing may be read from the database.
	fromMemory bool

	// runs has the runs that this transaction has locked or created.
	runs map[uuid.UUID]*lockedRun
	// busy lists the runs that exist, but whose root another transaction has locked.
	busy []uuid.UUID
	// undelivered holds the events that runs have for their parents and children.
	undelivered []delivery
	// cancels holds those that children have yet to get, and cancelsSpent counts toward cancelBudget.
	cancels      []childCancel
	cancelsSpent int
	slots        slotChanges
	lines        ratelimit.LineChanges
	observed     observed
	writes       writes
}

type delivery struct {
	to    uuid.UUID
	event run.Event
}

// lockedRun is a run that this transaction may change.
type lockedRun struct {
	id, rootID   uuid.UUID
	tenant       access.Tenant
	workflowID   uuid.UUID
	workflowName string
	versionID    int64
	startedBy    string
	startedAt    time.Time
	meta         run.Meta
	def          *workflow.Definition
	// broken is set if the version can no longer be compiled.
	broken error

	// These are set if they are small, and this server has created the run and written it ever since.
	inputs, payload, request value.JSON

	state    run.State
	revision int
	// changed is set if the run's row has to be updated.
	changed bool
	finish  run.Finish
	// stateText is the encoded state, once this transaction has written it.
	stateText string
	// unsaved is set for a run that has no row yet.
	unsaved *unsavedRun
}

func (e *Engine) newTransaction(conn db.DBTX, now time.Time) *transaction {
	now = now.UTC()
	t := &transaction{
		engine:  e,
		queries: db.New(conn),
		now:     now,
		runs:    map[uuid.UUID]*lockedRun{},
		writes:  writes{now: now, jobs: e.queue.NewWrites(now)},
	}
	t.tx = &Tx{Queries: t.queries, Now: now, inner: t}
	return t
}

// apply sets each request's result, and readies the statements that write it all.
func (t *transaction) apply(ctx context.Context, requests []*request) error {
	var existing []uuid.UUID
	var prepared []*Prepared
	for _, r := range requests {
		if r.create != nil {
			prepared = append(prepared, r.create)
		} else {
			existing = append(existing, r.runID)
		}
	}
	if err := t.lock(ctx, existing); err != nil {
		return fmt.Errorf("lock runs: %w", err)
	}
	if err := t.create(ctx, prepared); err != nil {
		return fmt.Errorf("create runs: %w", err)
	}
	if err := t.lockSavedStates(ctx, requests); err != nil {
		return fmt.Errorf("lock saved state: %w", err)
	}
	for _, r := range requests {
		result, err := t.applyRequest(ctx, r)
		if err != nil {
			return err
		}
		r.result = result
		if r.jobID != 0 && result != runBusy {
			t.writes.jobs.Finish(r.jobID)
		}
	}
	return t.finish(ctx)
}

func (t *transaction) applyRequest(ctx context.Context, r *request) (requestResult, error) {
	locked := t.runs[r.runID]
	switch {
	case r.create != nil && locked != nil:
		return requestApplied, nil
	case r.create != nil:
		return requestIgnored, nil
	case locked == nil && slices.Contains(t.busy, r.runID):
		return runBusy, nil
	case locked == nil:
		return runMissing, nil
	}
	if resumed, ok := r.event.(resumedCancel); ok {
		t.cancelChildren(resumed.args.cancelKind, resumed.args.Children...)
		return requestApplied, nil
	}
	applied, err := t.advanceAndSaveState(ctx, locked, r.event)
	if err != nil || !applied {
		return requestIgnored, err
	}
	if r.audit != nil {
		t.tx.Record(*r.audit)
	}
	return requestApplied, nil
}

// finish follows up what the events have set off, which may set off more, and then readies the statements.
func (t *transaction) finish(ctx context.Context) error {
	for len(t.undelivered) > 0 || len(t.cancels) > 0 || t.slots.pending() {
		if err := t.deliver(ctx); err != nil {
			return fmt.Errorf("pass events between runs: %w", err)
		}
		if err := t.updateSlots(ctx); err != nil {
			return fmt.Errorf("update concurrency slots: %w", err)
		}
	}
	for _, r := range t.runs {
		t.writes.addRun(r)
	}
	if err := t.lines.Write(ctx, db.New(&t.deferred)); err != nil {
		return err
	}
	return t.flush(ctx)
}

// advance applies an event to a run, and reports whether that changed anything.
func (t *transaction) advance(r *lockedRun, event run.Event) bool {
	t.catchUpWithRoot(r)
	return t.applyEvent(r, event)
}

func (t *transaction) applyEvent(r *lockedRun, event run.Event) bool {
	if r.broken != nil {
		event = run.Halt{Message: r.broken.Error()}
	}
	changes, changed := run.Advance(r.def, r.state, event, t.now)
	if changed {
		t.accept(r, changes)
		r.changed = true
	}
	return changed
}

// accept gives a run its new state, and notes all that has to be written or done for it.
func (t *transaction) accept(r *lockedRun, changes run.Changes) {
	from := r.state.Status
	t.countRecursion(r, changes.State)
	r.state = changes.State
	t.writes.signal(live.RunChanged(r.id))
	for _, effect := range changes.Effects {
		if t.changeLine(r, effect) {
			continue
		}
		t.writes.addEffect(r, effect)
		t.observed.add(r, effect, t.now)
		t.affectOtherRuns(r, effect)
	}
	if r.state.Status != from {
		t.runHooks(r, from)
	}
}

func (t *transaction) affectOtherRuns(r *lockedRun, effect run.Effect) {
	isChild := r.id != r.rootID
	switch e := effect.(type) {
	case run.StartChild:
		t.startChild(r, e)
	case run.CancelChild:
		t.cancelChildren(cancelKind{RootID: r.rootID, Force: e.Force}, e.ID)
	case run.ChargeParent:
		if isChild {
			t.send(r.meta.ParentID(), run.Spent{Visit: r.meta.Parent.Visit, Usage: e.Usage})
		}
	case run.Finish:
		r.finish = e
		if r.meta.Slot != nil {
			t.slots.leave(r)
		}
		if isChild {
			t.send(r.meta.ParentID(), run.ChildEnded{Ref: r.meta.Parent, Status: r.state.Status})
		}
	}
}

func (t *transaction) send(to uuid.UUID, event run.Event) {
	t.undelivered = append(t.undelivered, delivery{to: to, event: event})
}

// deliver applies the events that runs have sent each other. Each wave goes one level up or down.
func (t *transaction) deliver(ctx context.Context) error {
	for len(t.undelivered) > 0 || len(t.cancels) > 0 {
		if len(t.undelivered) == 0 {
			if err := t.deliverCancels(ctx); err != nil {
				return err
			}
			continue
		}
		wave := t.undelivered
		t.undelivered = nil
		ids := make([]uuid.UUID, len(wave))
		for i, d := range wave {
			ids[i] = d.to
		}
		if err := t.loadChildren(ctx, ids); err != nil {
			return err
		}
		for _, d := range wave {
			if r := t.runs[d.to]; r != nil {
				t.advance(r, d.event)
			}
		}
	}
	return nil
}

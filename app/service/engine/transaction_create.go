package engine

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/db"
)

// unsavedRun holds the columns of a new run that are written once, and not loaded again.
type unsavedRun struct {
	trigger                  run.Trigger
	inputs, payload, request value.JSON
	startKey                 []byte
}

func (u *unsavedRun) bytes() int { return len(u.inputs) + len(u.payload) + len(u.request) }

// create inserts new root runs, already started unless they need a slot. One whose start key is taken is left out of t.runs.
func (t *transaction) create(ctx context.Context, prepared []*Prepared) error {
	if len(prepared) == 0 {
		return nil
	}
	type candidate struct {
		run   *lockedRun
		start run.Changes
		audit *audit.Entry
	}
	candidates := make(map[uuid.UUID]candidate, len(prepared))
	rows := db.InsertRunsParams{Now: t.now}
	for _, p := range prepared {
		r := p.run // A copy, since a batch that is refused is applied again.
		r.startedAt = t.now
		start := run.Changes{State: r.state}
		if r.meta.Slot == nil {
			start, _ = run.Advance(r.def, r.state, run.Started{}, t.now)
		}
		addRunRow(&rows, &r, start.State)
		p.created = &r
		candidates[r.id] = candidate{run: &r, start: start, audit: p.audit}
	}

	created, err := t.insertRoots(ctx, rows)
	if err != nil {
		return err
	}
	for _, id := range created {
		c := candidates[id]
		t.writes.useStartFiles(c.run)
		c.run.unsaved = nil
		c.run.changed = c.start.State.Status.Ended() // The insert has no columns for a run's end.
		t.runs[id] = c.run
		if c.run.meta.Slot != nil {
			t.waitForSlot(c.run)
		} else {
			t.accept(c.run, c.start)
		}
		if c.audit != nil {
			t.tx.Record(*c.audit)
		}
	}
	return nil
}

// insertRoots returns the ids of the runs that are inserted. Only one whose start key is taken is refused. That is rare,
// so a transaction from memory takes all for inserted, and fails if one then isn't there.
func (t *transaction) insertRoots(ctx context.Context, rows db.InsertRunsParams) ([]uuid.UUID, error) {
	if !t.fromMemory {
		return t.queries.InsertRuns(ctx, rows)
	}
	deferred := db.New(&t.deferred)
	if _, err := deferred.InsertRuns(ctx, rows); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(rows.StartKeys, func(key []byte) bool { return key != nil }) {
		return rows.Ids, nil
	}
	inserted := db.LockRevisionsParams{Ids: rows.Ids, Revisions: make([]int, len(rows.Ids)), Count: len(rows.Ids)}
	return rows.Ids, deferred.LockRevisions(ctx, inserted)
}

// startChild adds a child run. Its row is inserted at the end of the transaction, with the state that it has by then.
func (t *transaction) startChild(parent *lockedRun, start run.StartChild) {
	meta := parent.meta.ForChild(parent.id, parent.def, parent.state, start)
	meta.Callers = parent.meta.CallersOfChild(parent.workflowID, parent.def.Step(start.Step))
	child := &lockedRun{
		id:           start.Child.ID,
		rootID:       parent.rootID,
		tenant:       parent.tenant,
		workflowID:   start.Child.WorkflowID,
		workflowName: start.Child.WorkflowName,
		versionID:    start.Child.VersionID,
		startedBy:    parent.startedBy,
		startedAt:    t.now,
		meta:         meta,
		def:          start.Child.Definition,
		state:        meta.InitialState(),
		unsaved:      &unsavedRun{trigger: parent.meta.ChildTrigger(), inputs: start.Child.Inputs},
	}
	t.runs[child.id] = child
	if meta.Slot != nil {
		t.waitForSlot(child)
	} else {
		t.send(child.id, run.Started{})
	}
}

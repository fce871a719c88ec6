package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

var errNoRun = problem.New(problem.NotFound, "There is no such run. Check the id; a run may also have been deleted for its age.")

// transaction applies a batch of requests, with one reading of the database's
// clock and a fixed number of statements however large the batch is.
//
// A run and its children share one lock, the root's. So what one of them does
// to another (start, cancel, end) happens in the same transaction, and can't be lost.
type transaction struct {
	*Engine
	queries *db.Queries
	// last holds the statements that need no answer.
	last db.Batch
	now  time.Time
	runs map[uuid.UUID]*lockedRun
	// held lists the runs that exist, but whose root another transaction has locked.
	held []uuid.UUID
	// relayed holds the events that runs have for their parents and children.
	relayed  []relay
	slots    slotChanges
	observed observed
	writes   writes
}

type relay struct {
	to    uuid.UUID
	event run.Event
}

// lockedRun is a run that this transaction owns.
type lockedRun struct {
	id, rootID, workflowID              uuid.UUID
	organizationID, tenantID, versionID int64
	name, startedBy                     string
	startedAt                           time.Time
	lineage                             Lineage
	def                                 *workflow.Definition
	broken                              error

	state    run.State
	revision int
	changed  bool
	finish   run.Finish
	// written is the state's text, if this transaction has stored it.
	written string
	// fresh is set for a run that has no row yet.
	fresh *newRun
}

func (e *Engine) begin(conn *pgx.Conn, now time.Time) *transaction {
	return &transaction{Engine: e, queries: db.New(conn), now: now.UTC(), runs: map[uuid.UUID]*lockedRun{}, writes: writes{now: now.UTC()}}
}

func (t *transaction) apply(ctx context.Context, batch []*request) ([]answer, error) {
	if err := t.lock(ctx, batch); err != nil {
		return nil, err
	}
	var fresh []*Prepared
	for _, r := range batch {
		if r.create != nil {
			fresh = append(fresh, r.create)
		}
	}
	if err := cmp.Or(t.create(ctx, fresh), t.lockStates(ctx, batch)); err != nil {
		return nil, err
	}
	answers := make([]answer, len(batch))
	for i, r := range batch {
		switch locked := t.runs[r.runID]; {
		case r.create != nil:
			answers[i].applied = locked != nil
		case locked != nil:
			var err error
			if answers[i].applied, err = t.advanceSaving(ctx, locked, r.event); err != nil {
				return nil, err
			} else if answers[i].applied && r.entry != nil {
				push(&t.writes.audit, *r.entry)
			}
		case slices.Contains(t.held, r.runID):
			answers[i].busy = true
		default:
			answers[i].err = errNoRun
		}
		if r.job != 0 && !answers[i].busy {
			push(&t.writes.worked, r.job)
		}
	}
	return answers, t.finish(ctx)
}

// finish sees through what the events have set off, and readies the statements that write it all.
func (t *transaction) finish(ctx context.Context) (err error) {
	for err == nil && (t.relayed != nil || t.slots.tenants != nil) {
		if err = t.relay(ctx); err == nil && t.slots.tenants != nil {
			err = t.moveLines(ctx)
		}
	}
	if err != nil {
		return err
	}
	for _, locked := range t.runs {
		t.writes.addRun(locked)
	}
	return t.flush(ctx)
}

func (t *transaction) advance(r *lockedRun, event run.Event) bool {
	if r.broken != nil {
		event = run.Halt{Message: r.broken.Error()}
	}
	changes, ok := run.Advance(r.def, r.state, event, t.now)
	if ok {
		t.accept(r, changes)
		r.changed = true
	}
	return ok
}

func (t *transaction) accept(r *lockedRun, changes run.Changes) {
	t.writes.addChanges(r, changes)
	r.state = changes.State
	for _, effect := range changes.Effects {
		t.observed.add(r, effect, t.now)
		switch e := effect.(type) {
		case run.StartChild:
			if t.runs[e.Child.ID] = newChild(r, e, t.now); e.Child.Slot != nil {
				t.queue(t.runs[e.Child.ID])
			} else {
				t.relayed = append(t.relayed, relay{e.Child.ID, run.Started{}})
			}
		case run.CancelChild:
			t.relayed = append(t.relayed, relay{e.ID, run.Cancel{Actor: "its parent run", Force: e.Force}})
		case run.ChargeParent:
			if r.id != r.rootID {
				t.relayed = append(t.relayed, relay{r.lineage.ParentID(), run.Spent{Visit: r.lineage.Parent.Visit, Usage: e.Usage}})
			}
		case run.Finish:
			if r.finish = e; r.lineage.Slot != nil {
				t.slots.leave(r)
			}
			if r.id != r.rootID {
				t.relayed = append(t.relayed, relay{r.lineage.ParentID(), run.ChildEnded{Ref: r.lineage.Parent, Status: r.state.Status}})
			}
		}
	}
}

func (t *transaction) queue(r *lockedRun) {
	t.slots.join(r)
	push(&t.writes.topics, live.RunsChanged(r.tenantID))
}

// relay delivers in waves, each of which goes one level up or down.
func (t *transaction) relay(ctx context.Context) error {
	for len(t.relayed) > 0 {
		wave, ids := t.relayed, []uuid.UUID(nil)
		for _, r := range wave {
			ids = append(ids, r.to)
		}
		if err := t.loadBelowRoots(ctx, ids); err != nil {
			return err
		}
		t.relayed = nil
		for _, r := range wave {
			if to := t.runs[r.to]; to != nil {
				t.advance(to, r.event)
			}
		}
	}
	return nil
}

// lock never waits: a run that another server holds is tried again later, and the rest go on.
func (t *transaction) lock(ctx context.Context, batch []*request) error {
	var ids []uuid.UUID
	for _, r := range batch {
		if r.create == nil {
			ids = append(ids, r.runID)
		}
	}
	if ids == nil {
		return nil
	}
	roots, err := t.queries.LockRoots(ctx, ids)
	for i := 0; i < len(roots) && err == nil; i++ {
		err = t.load(ctx, db.LoadRunsRow(roots[i]))
	}
	if err != nil {
		return err
	}
	return t.loadBelowRoots(ctx, ids)
}

// loadBelowRoots is a statement of its own, after the locks, so that it sees what their last holder wrote.
func (t *transaction) loadBelowRoots(ctx context.Context, ids []uuid.UUID) error {
	if ids = slices.DeleteFunc(ids, func(id uuid.UUID) bool { return t.runs[id] != nil }); len(ids) == 0 {
		return nil
	}
	rows, err := t.queries.LoadRuns(ctx, ids)
	for i := 0; i < len(rows) && err == nil; i++ {
		if t.runs[rows[i].RootID] == nil {
			t.held = append(t.held, rows[i].ID)
		} else {
			err = t.load(ctx, rows[i])
		}
	}
	return err
}

func (t *transaction) load(ctx context.Context, row db.LoadRunsRow) (err error) {
	r := &lockedRun{
		id: row.ID, rootID: row.RootID, workflowID: row.WorkflowID, organizationID: row.OrganizationID, tenantID: row.TenantID, versionID: row.VersionID,
		startedBy: row.StartedBy, startedAt: row.StartedAt, revision: row.Revision,
	}
	r.state, err = t.decodeState(row.ID, row.State)
	if err = errors.Join(err, decode(row.Lineage, &r.lineage)); err != nil {
		return fmt.Errorf("load run %s: %w", row.ID, err)
	}
	version, err := t.Catalog.VersionIn(ctx, t.queries, row.TenantID, row.VersionID)
	if err == nil {
		r.name, r.def, r.broken, t.runs[r.id] = version.Name, r.lineage.definition(version), version.Broken, r
	}
	return err
}

// create inserts new runs, already started unless they need a slot. One that is a repeat is left out of t.runs.
func (t *transaction) create(ctx context.Context, fresh []*Prepared) error {
	if len(fresh) == 0 {
		return nil
	}
	rows, runs, starts := db.InsertRunsParams{Now: t.now}, map[uuid.UUID]*lockedRun{}, map[uuid.UUID]run.Changes{}
	for _, p := range fresh {
		root := p.root // A batch that is refused is applied again, so what was prepared must stay as it is.
		runs[root.id], root.startedAt, starts[root.id] = &root, t.now, run.Changes{State: root.state}
		if root.lineage.Slot == nil {
			starts[root.id], _ = run.Advance(root.def, root.state, run.Started{}, t.now)
		}
		root.fresh.appendTo(&rows, &root, starts[root.id].State)
	}
	created, err := t.queries.InsertRuns(ctx, rows)
	for _, id := range created {
		root := runs[id]
		root.fresh = nil
		root.changed = starts[id].State.Status.Ended() // The insert has no columns for a run's end.
		if t.runs[id] = root; root.lineage.Slot != nil {
			t.queue(root)
		} else {
			t.accept(root, starts[id])
		}
	}
	for _, p := range fresh {
		if p.entry != nil && t.runs[p.ID()] != nil {
			push(&t.writes.audit, *p.entry)
		}
	}
	return err
}

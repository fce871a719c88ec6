package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/db"
)

// A run under a concurrency limit is created queued, with a row in a lane's line. The transaction
// that ends a run takes its row out and grants the next, so no way of ending can keep a slot.

const deadlocked = "It could never start: every slot under its workflow's concurrency limit is held by a run that waits for a child such as this one. " +
	"Give the runs different settings.concurrency keys, or raise the limit."

// MaxAhead is as far as a line is counted.
const MaxAhead = 1000

// slotFor is nil for a run that needs none. A test takes none, so that it neither waits for real runs nor holds them up.
func (e *Engine) slotFor(def *workflow.Definition, data step.Data, test *Trial) (*run.Slot, error) {
	if def.Concurrency.Limit == 0 || test != nil {
		return nil, nil
	}
	if def.Concurrency.Key == nil {
		return &run.Slot{}, nil
	}
	data.Variables, data.Env = def.Variables, e.Env
	key, err := data.Key(def.Concurrency.Key)
	if err != nil {
		return nil, problem.New(problem.Invalid, "No run was started, because settings.concurrency.key can't be worked out: %v.", err)
	}
	if len(key) > 200 {
		key = fmt.Sprintf("%s %.16x", value.Shorten(key, 100), sha256.Sum256([]byte(key)))
	}
	return &run.Slot{Key: key}, nil
}

// slotChanges is what a transaction has yet to do to the lines.
type slotChanges struct {
	joined  db.InsertSlotsParams
	left    []uuid.UUID
	lanes   [][]byte
	tenants []int64
	// mayDeadlock is set when a child joins a line, or a limit changes. Nothing else can close a circle.
	mayDeadlock bool
}

func (s *slotChanges) join(r *lockedRun) {
	lane, owner := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", r.workflowID, r.lineage.Inline, r.lineage.Slot.Key)), r.workflowID
	if r.lineage.Inline != nil {
		owner = uuid.Nil
	}
	push(&s.joined.RunIds, r.id)
	push(&s.joined.TenantIds, r.tenantID)
	push(&s.joined.WorkflowIds, owner)
	push(&s.joined.Lanes, lane[:16])
	push(&s.joined.Capacities, r.def.Concurrency.Limit)
	push(&s.joined.Ancestors, arrayOf(r.lineage.Ancestors))
	push(&s.lanes, lane[:16])
	push(&s.tenants, r.tenantID)
	s.mayDeadlock = s.mayDeadlock || r.id != r.rootID
}

func (s *slotChanges) leave(r *lockedRun) {
	push(&s.left, r.id)
	push(&s.tenants, r.tenantID)
}

func (t *transaction) moveLines(ctx context.Context) error {
	s := t.slots
	t.slots = slotChanges{}
	err := t.queries.LockSlots(ctx, distinct(s.tenants))
	if err == nil && s.joined.RunIds != nil {
		err = t.queries.InsertSlots(ctx, s.joined)
	}
	if err == nil {
		err = t.grant(ctx, s.left, s.lanes)
	}
	if err != nil || !s.mayDeadlock {
		return err
	}
	rows, err := t.queries.BlockingWaits(ctx, s.tenants)
	waits := make([]run.Wait, len(rows))
	for i, row := range rows {
		waits[i] = run.Wait{Run: row.RunID, Lane: string(row.Lane), Limit: row.Capacity, Holder: row.Holder, HolderLane: string(row.HolderLane)}
	}
	deadlockedRuns := run.Deadlocked(waits)
	for _, id := range deadlockedRuns {
		t.callUp(turnArgs{target{RunID: id}, deadlocked})
	}
	if err != nil || deadlockedRuns == nil {
		return err
	}
	return t.grant(ctx, deadlockedRuns, nil)
}

// grant takes runs out of their lines, and fills what is free there and in the given lanes.
func (t *transaction) grant(ctx context.Context, left []uuid.UUID, lanes [][]byte) error {
	if left != nil {
		freed, err := t.queries.DeleteSlots(ctx, left)
		if lanes = append(lanes, freed...); err != nil {
			return err
		}
	}
	granted, err := t.queries.GrantSlots(ctx, lanes)
	slices.SortFunc(granted, func(a, b db.GrantSlotsRow) int { return cmp.Compare(a.Place, b.Place) })
	for _, row := range granted {
		t.callUp(turnArgs{target: target{RunID: row.RunID}})
	}
	return err
}

// turnArgs is the job that tells a queued run that its turn has come, or never will. It may safely be worked twice.
type turnArgs struct {
	target
	Refusal string `json:"refusal,omitempty"`
}

func (turnArgs) Kind() string { return "turn" }

func (a turnArgs) event() run.Event {
	if a.Refusal != "" {
		return run.Halt{Message: a.Refusal}
	}
	return run.Started{}
}

// callUp needs a job only for a run whose lock this transaction doesn't have.
func (t *transaction) callUp(turn turnArgs) {
	if r := t.runs[turn.RunID]; r != nil {
		t.advance(r, turn.event())
	} else {
		t.writes.addJob(turn, string(workflow.QuickQueue))
	}
}

func (e *Engine) workTurn(_ context.Context, job *river.Job[turnArgs]) error {
	defer e.hold(job.ID)()
	return giveBack(job.Args.target, e.reportFrom(job.ID, job.Args.RunID, job.Args.event()))
}

func capacity(w catalog.Workflow) int { return cmp.Or(w.Definition.Concurrency.Limit, math.MaxInt32) }

// FollowLimit has the runs that are already in line go by a workflow's new limit. That is
// left to a job, since a save that waited for the lines could deadlock with a tick.
func (t *Tx) FollowLimit(ctx context.Context, w catalog.Workflow) error {
	differs, err := t.HasOtherCapacity(ctx, db.HasOtherCapacityParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Capacity: capacity(w)})
	if differs {
		t.SetAlarm(Alarm{For: limitAlarm, Tenant: w.Tenant, Workflow: w.ID, At: t.Now})
	}
	return err
}

func (e *Engine) applyLimit(ctx context.Context, a Alarm, _ time.Time) error {
	return e.Transact(ctx, func(t *Tx) error {
		t.inner.slots = slotChanges{tenants: []int64{a.Tenant.ID}, mayDeadlock: true}
		if err := t.LockSlots(ctx, t.inner.slots.tenants); err != nil {
			return err
		}
		w, err := e.Catalog.WorkflowIn(ctx, t.Queries, a.Tenant, a.Workflow.String())
		if err == nil {
			t.inner.slots.lanes, err = t.SetCapacity(ctx, db.SetCapacityParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Capacity: capacity(w)})
		}
		return err
	})
}

// Line is where a queued run stands.
type Line struct {
	Key string
	// Ahead counts the queued runs before it, up to MaxAhead.
	Limit, Ahead int
	// Holders lists the first few of the runs that are going.
	Holders []uuid.UUID
}

// Line is nil for a run that isn't waiting for a slot.
func (e *Engine) Line(ctx context.Context, tenant access.Tenant, r Summary) (*Line, error) {
	if r.Status != run.Queued || r.Slot == nil {
		return nil, nil
	}
	row, err := e.reads.PlaceInLine(ctx, db.PlaceInLineParams{TenantID: tenant.ID, RunID: r.ID, Most: MaxAhead})
	if db.IsNoRows(err) || row.Held {
		return nil, nil
	}
	return &Line{r.Slot.Key, row.Capacity, row.Ahead, row.Holders}, err
}

package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

// A run under a concurrency limit is created queued, with a row in slots. Its lane is its workflow and its key.
// The transaction that ends a run deletes its row and grants the slot to the next, so no way of ending can keep a slot.

const deadlockMessage = "It could never start: every slot under its workflow's concurrency limit is held by a run that waits " +
	"for a child such as this one. Give the runs different settings.concurrency keys, or raise the limit."

// maxSlotKey is the length from which a key is stored as its start and its hash.
const maxSlotKey = 200

// slotFor returns nil for a run that needs no slot. The data is what the key's template may read.
func (e *Engine) slotFor(def *workflow.Definition, meta run.Meta, data step.Data) (*run.Slot, error) {
	if def.Concurrency.Limit == 0 || !meta.TakesSlot() {
		return nil, nil
	}
	if def.Concurrency.Key == nil {
		return &run.Slot{}, nil
	}
	data.Variables = def.Variables
	data.Env = e.config.Env
	key, err := data.Key(def.Concurrency.Key)
	if err != nil {
		return nil, problem.New(problem.Invalid, "No run was started, because settings.concurrency.key can't be worked out: %v.", err)
	}
	if len(key) > maxSlotKey {
		key = fmt.Sprintf("%s %.16x", value.Shorten(key, 100), sha256.Sum256([]byte(key)))
	}
	return &run.Slot{Key: key}, nil
}

// slotChanges is what a transaction has yet to do to the slots.
type slotChanges struct {
	joined db.InsertSlotsParams
	left   []uuid.UUID
	// lanes lists those in which a slot may be free for a run that waits.
	lanes [][]byte
	// tenants lists those whose slots change. Each has one lock for all of its slots.
	tenants []int64
	// runs lists those that join or leave.
	runs []uuid.UUID
	// mayDeadlock is set when a child run queues, or a limit changes. Nothing else can cause a deadlock.
	mayDeadlock bool
}

func (s *slotChanges) pending() bool { return len(s.tenants) > 0 }

func (s *slotChanges) join(r *lockedRun) {
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %q %s", r.workflowID, r.meta.Inline, r.meta.Slot.Key))
	lane := hash[:16]
	// An inline workflow has a limit of its own, which a change of its owner's must leave alone.
	limitOwner := r.workflowID
	if r.meta.Inline != nil {
		limitOwner = uuid.Nil
	}
	db.Push(&s.joined.RunIds, r.id)
	db.Push(&s.joined.TenantIds, r.tenant.ID)
	db.Push(&s.joined.WorkflowIds, limitOwner)
	db.Push(&s.joined.Lanes, lane)
	db.Push(&s.joined.Capacities, r.def.Concurrency.Limit)
	db.Push(&s.joined.Ancestors, db.IDArray(r.meta.Ancestors))
	s.lanes = append(s.lanes, lane)
	s.tenants = append(s.tenants, r.tenant.ID)
	s.runs = append(s.runs, r.id)
	if r.id != r.rootID {
		s.mayDeadlock = true
	}
}

func (s *slotChanges) leave(r *lockedRun) {
	s.left = append(s.left, r.id)
	s.tenants = append(s.tenants, r.tenant.ID)
	s.runs = append(s.runs, r.id)
}

// waitForSlot queues a new run. It still starts in this transaction if a slot is free.
func (t *transaction) waitForSlot(r *lockedRun) {
	t.slots.join(r)
	t.writes.signal(live.RunsChanged(r.tenant.ID))
}

// updateSlots writes the pending changes, and starts the runs that get a slot by them.
func (t *transaction) updateSlots(ctx context.Context) error {
	changes := t.slots
	if !changes.pending() {
		return nil
	}
	t.slots = slotChanges{}
	tenants := sortedSet(changes.tenants)
	if err := t.lockSlots(ctx, tenants, changes.runs); err != nil {
		return fmt.Errorf("lock: %w", err)
	}
	if len(changes.joined.RunIds) > 0 {
		if err := t.queries.InsertSlots(ctx, changes.joined); err != nil {
			return fmt.Errorf("queue runs: %w", err)
		}
	}
	if err := t.grantSlots(ctx, changes.left, changes.lanes); err != nil {
		return err
	}
	if !changes.mayDeadlock {
		return nil
	}
	return t.breakDeadlocks(ctx, tenants)
}

// lockSlots takes the tenants' locks for the sake of some runs. In the commit loop, it never waits.
func (t *transaction) lockSlots(ctx context.Context, tenants []int64, runs []uuid.UUID) error {
	if !t.isShared {
		return t.queries.LockSlots(ctx, tenants)
	}
	refused, err := t.queries.TryLockSlots(ctx, tenants)
	if err != nil || len(refused) == 0 {
		return err
	}
	return t.lockHeld(slices.DeleteFunc(runs, func(id uuid.UUID) bool { return !slices.Contains(refused, t.runs[id].tenant.ID) }))
}

// grantSlots deletes the rows of the runs that have left, and fills what is free in their lanes and in the given ones.
func (t *transaction) grantSlots(ctx context.Context, left []uuid.UUID, lanes [][]byte) error {
	if len(left) > 0 {
		freed, err := t.queries.DeleteSlots(ctx, left)
		if err != nil {
			return fmt.Errorf("free slots: %w", err)
		}
		lanes = append(lanes, freed...)
	}
	granted, err := t.queries.GrantSlots(ctx, lanes)
	if err != nil {
		return fmt.Errorf("grant slots: %w", err)
	}
	slices.SortFunc(granted, func(a, b db.GrantSlotsRow) int { return cmp.Compare(a.Place, b.Place) })
	for _, row := range granted {
		t.tellQueuedRun(slotGrantedArgs{target: target{RunID: row.RunID}})
	}
	return nil
}

// breakDeadlocks fails the child runs that wait for slots which are all held by runs that wait for them.
func (t *transaction) breakDeadlocks(ctx context.Context, tenants []int64) error {
	rows, err := t.queries.BlockingWaits(ctx, tenants)
	if err != nil {
		return fmt.Errorf("look for a deadlock: %w", err)
	}
	waits := make([]run.SlotWait, len(rows))
	for i, row := range rows {
		waits[i] = run.SlotWait{
			Run: row.RunID, Lane: string(row.Lane), Limit: row.Capacity, Holder: row.Holder, HolderLane: string(row.HolderLane),
		}
	}
	deadlocked := run.Deadlocked(waits)
	if len(deadlocked) == 0 {
		return nil
	}
	for _, id := range deadlocked {
		t.tellQueuedRun(slotGrantedArgs{target: target{RunID: id}, Refusal: deadlockMessage})
	}
	return t.grantSlots(ctx, deadlocked, nil)
}

// slotGrantedArgs is the job that tells a queued run that it has its slot or, with a Refusal, that it never will.
type slotGrantedArgs struct {
	target
	Refusal string `json:"refusal,omitempty"`
}

func (slotGrantedArgs) Kind() string { return "turn" }

func (a slotGrantedArgs) event() (uuid.UUID, run.Event) {
	if a.Refusal != "" {
		return a.RunID, run.Halt{Message: a.Refusal}
	}
	return a.RunID, run.Started{}
}

// tellQueuedRun needs a job only for a run that this transaction has not locked.
func (t *transaction) tellQueuedRun(args slotGrantedArgs) {
	id, event := args.event()
	if r := t.runs[id]; r != nil {
		t.advance(r, event)
		return
	}
	t.writes.jobs.Add(args, quickQueue)
}

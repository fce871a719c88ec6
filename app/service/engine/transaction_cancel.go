package engine

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/service/queue"
)

// A cancel passes down a small tree in the transaction that stores it. In a large tree, that transaction goes only as far as
// its budget, and inserts jobs for the children that it has not reached. So no commit takes long, and a crash loses no child.

const (
	// cancelBudget is about how many runs and tasks one transaction cancels.
	cancelBudget = 1000
	// cancelsPerRead is how many children are loaded at a time. Each may turn out to spend the whole budget.
	cancelsPerRead = 50
	// cancelsPerJob is how many children one job names.
	cancelsPerJob = 250
	// cancelQueue keeps these jobs from waiting behind the work that they are to stop.
	cancelQueue = "cancel"
	// cancelWorkers is small, because the jobs of one transaction share its budget.
	cancelWorkers = 2
)

// cancelKind is what the cancels of one job have in common.
type cancelKind struct {
	RootID uuid.UUID `json:"run"`
	Force  bool      `json:"force,omitempty"`
}

// childCancel is a cancel that a child run has yet to get.
type childCancel struct {
	cancelKind
	to uuid.UUID
}

// cancelArgs is the job that goes on with the cancel of a large tree.
type cancelArgs struct {
	cancelKind
	Children []uuid.UUID `json:"children"`
}

func (cancelArgs) Kind() string { return "cancel" }

func (a cancelArgs) event() (uuid.UUID, run.Event) { return a.RootID, resumedCancel{args: a} }

// resumedCancel is addressed to a root so that its lock is taken. The transaction handles it, and Advance never sees it.
type resumedCancel struct {
	run.Event
	args cancelArgs
}

func (e *Engine) registerCancelJobs() {
	e.queue.AddWorkers(queue.Workers{Queue: cancelQueue, Count: cancelWorkers})
	queue.Register(e.queue, eventHandler[cancelArgs](e))
}

func cancelByParent(force bool) run.Cancel { return run.Cancel{Actor: "its parent run", Force: force} }

// cancelChildren notes cancels for deliverCancels.
func (t *transaction) cancelChildren(kind cancelKind, ids ...uuid.UUID) {
	for _, id := range ids {
		t.cancels = append(t.cancels, childCancel{cancelKind: kind, to: id})
	}
}

// deliverCancels cancels the next few children or, once the budget is spent, leaves all the rest to jobs.
func (t *transaction) deliverCancels(ctx context.Context) error {
	if t.cancelsSpent >= cancelBudget {
		t.postponeCancels()
		return nil
	}
	ids := make([]uuid.UUID, min(len(t.cancels), cancelsPerRead))
	for i := range ids {
		ids[i] = t.cancels[i].to
	}
	if err := t.loadChildren(ctx, ids); err != nil {
		return err
	}
	for range ids {
		if t.cancelsSpent >= cancelBudget {
			break
		}
		next := t.cancels[0]
		t.cancels = t.cancels[1:]
		t.cancelsSpent++
		child := t.runs[next.to]
		if child == nil {
			continue
		}
		for _, v := range child.state.Open {
			t.cancelsSpent += len(v.Tasks)
		}
		t.advance(child, cancelByParent(next.Force))
	}
	return nil
}

func (t *transaction) postponeCancels() {
	byKind := map[cancelKind][]uuid.UUID{}
	for _, c := range t.cancels {
		byKind[c.cancelKind] = append(byKind[c.cancelKind], c.to)
	}
	t.cancels = nil
	for kind, ids := range byKind {
		for some := range slices.Chunk(ids, cancelsPerJob) {
			t.tx.Enqueue(cancelArgs{cancelKind: kind, Children: some}, cancelQueue)
		}
	}
}

// catchUpWithRoot cancels a child whose root has been stopped, ahead of the job that would. So a tree
// can't grow faster than it is cancelled. A root ends before its children only if it has aborted them.
func (t *transaction) catchUpWithRoot(r *lockedRun) {
	root := t.runs[r.rootID]
	if root == nil || root == r || r.broken != nil {
		return
	}
	aborted := root.state.Status.Ended()
	cancelled := root.state.Stop != nil && root.state.Stop.Final
	if aborted || cancelled {
		t.applyEvent(r, cancelByParent(aborted))
	}
}

package engine

import (
	"fmt"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
)

var treeTooDeep = fmt.Sprintf("A workflow that calls itself has nested subworkflows deeper than the limit of %d. "+
	"Give it an if that ends the recursion sooner.", workflow.MaxDepth)

// countRecursion tells a run's root how the run's next state changes the number of open recursive calls.
func (t *transaction) countRecursion(r *lockedRun, next run.State) {
	if len(r.meta.Callers) == 0 {
		return
	}
	change := r.meta.OpenRecursiveCalls(r.workflowID, next) - r.meta.OpenRecursiveCalls(r.workflowID, r.state)
	if change != 0 {
		t.send(r.rootID, run.Recursed{Calls: change})
	}
}

// refuseDeeperChild returns the error of a step whose child would be nested past the limit. If the recursion multiplies,
// it first fails the whole tree: with an onError, or a model that tries again, every branch would go down to the limit.
func (j *job) refuseDeeperChild() error {
	if j.meta.Multiplies() {
		j.haltRoot(treeTooDeep)
	}
	return run.WithCause(run.CauseTooDeep, errTooDeep)
}

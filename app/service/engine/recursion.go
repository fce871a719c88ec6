package engine

import (
	"context"
	"errors"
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

// recursivePlans bounds how many lists of recursive steps this process renders at once. The root can count a list only once
// it is rendered, so without a bound a thousand children would each hold a long one before the first had been counted.
var recursivePlans = make(chan struct{}, 4)

// planInTurn is plan, but has the foreach of a recursive step wait for its turn, and leave off if the tree has failed by then.
func (j *job) planInTurn(ctx context.Context) (Action, error) {
	if j.step.Foreach == nil || !j.meta.IsRecursive(j.workflowID, j.step.ID) {
		return j.plan(ctx)
	}
	select {
	case recursivePlans <- struct{}{}:
		defer func() { <-recursivePlans }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	status, err := j.history.Status(ctx, j.tenant, j.meta.RootID(j.RunID))
	if err != nil {
		return nil, err
	}
	if status.Ended() {
		return failUntried(errors.New("the run at the top has ended")), nil
	}
	action, err := j.plan(ctx)
	if err != nil {
		return nil, err
	}
	trace, outcome := action(ctx) // A plan does nothing outside.
	if planned, ok := outcome.(run.Planned); ok && len(planned.Items) > workflow.MaxRecursiveCalls {
		j.haltRoot(run.TooManyCalls)
		return failUntried(errors.New(run.TooManyCalls)), nil
	}
	return func(context.Context) (run.Trace, run.Outcome) { return trace, outcome }, nil
}

package run

import (
	"fmt"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// A visit's work is one part, or one for each item of a foreach. With a loop, each part goes through rounds.

func (o Planned) settle(a *advance, v *Visit, t Task) {
	v.Earlier = o.Earlier
	switch {
	case v.Halted:
		a.abandon(v, t)
	case a.step(v).Foreach == nil:
		a.beginPart(v, 0)
	case len(o.Items) == 0:
		a.complete(v, RecordVisit{Output: "[]", Branch: a.repeatedBranch(v)})
	default:
		a.emit(StoreItems{Visit: v.Number, Items: o.Items})
		v.Items = len(o.Items)
		v.Earlier = nil // Each item has its own.
		v.dropTask(t)
		a.continueItems(v)
	}
}

// beginPart makes the first attempt at an item, or at the whole visit if item is 0.
func (a *advance) beginPart(v *Visit, item int) {
	t := Task{Part: Part{Item: item}}
	if a.step(v).Loop != nil {
		t.Round = 1
	}
	a.attempt(v, t)
}

// continueItems is called when a foreach's task has ended. It begins more items or, once there are
// no tasks left, ends the visit.
func (a *advance) continueItems(v *Visit) {
	for !v.Halted && v.Failure == "" && v.Begun < v.Items && len(v.Tasks) < a.step(v).Concurrency {
		v.Begun++
		a.beginPart(v, v.Begun)
	}
	switch {
	case len(v.Tasks) > 0:
	case v.Failure != "":
		a.fail(v, RecordVisit{Error: v.Failure, Cause: a.failureCause(v)})
	case v.LeftUndone || v.Begun < v.Items:
		a.cancel(v, "")
	default:
		a.dispatch(v, Task{Stage: Gather})
	}
}

// failureCause returns the cause of a foreach that an item has made fail. There, continueOnError applies to the
// items, so it must not also forgive the failure that has kept the rest of them from being tried.
func (a *advance) failureCause(v *Visit) Cause {
	if v.FailureCause == "" && a.step(v).ContinueOnError {
		return CauseUntried
	}
	return v.FailureCause
}

// repeatedBranch returns the branch of a step with items or rounds. Only an approval has one.
func (a *advance) repeatedBranch(v *Visit) string {
	if a.step(v).Branches() == nil {
		return ""
	}
	return Branch(!v.Refused)
}

// dropUndone drops a task whose work will not be done.
func (a *advance) dropUndone(v *Visit, t Task) {
	v.dropTask(t)
	v.LeftUndone = true
	a.recordCancelled(v, t)
}

// recordCancelled lists an item that had begun, since what it did so far may have taken effect.
func (a *advance) recordCancelled(v *Visit, t Task) {
	begun := t.Attempts > 0 || t.Round > 1 || !t.First.IsZero()
	if t.Item > 0 && begun {
		a.emit(RecordPart{Visit: v.Number, Part: Part{Item: t.Item}, Status: Cancelled, Error: t.Error})
	}
}

// abandon drops a task whose work will not be done, and ends the visit if that was its last task.
func (a *advance) abandon(v *Visit, t Task) {
	a.dropUndone(v, t)
	if v.Items == 0 {
		a.cancel(v, t.Error)
		return
	}
	a.continueItems(v)
}

func (o Done) settle(a *advance, v *Visit, t Task) {
	loop := a.step(v).Loop
	switch {
	case t.Stage == Gather:
		a.complete(v, RecordVisit{Output: o.Output, Stored: o.Stored, Branch: a.repeatedBranch(v)})
	case loop == nil:
		a.completePart(v, t, o)
	case t.Stage != Check:
		a.endRound(v, t, o)
	case o.Branch == workflow.True: // The loop is over.
		a.completePart(v, t, o)
	case t.Round < loop.MaxRounds:
		a.nextRound(v, t)
	default:
		const message = "the loop made all %d of its rounds, and until never held; raise maxRounds if it needs more"
		t.Error = fmt.Sprintf(message, loop.MaxRounds)
		a.failPart(v, t, o.Output)
	}
}

func (a *advance) endRound(v *Visit, t Task, o Done) {
	a.emit(RecordPart{Visit: v.Number, Part: t.Part, Status: Completed, Output: o.Output})
	loop := a.step(v).Loop
	t.Kept = o.Kept
	t.Refused = a.isRefused(v, o)
	if t.Refused && !loop.AsksUntilAnswer {
		v.Refused = true
	}
	switch {
	case loop.Until != nil || loop.Collect != nil:
		t.Stage = Check
		t.Repeats = 0
		a.dispatch(v, t)
	case t.Round < loop.MaxRounds:
		a.nextRound(v, t)
	default:
		a.completePart(v, t, o)
	}
}

func (a *advance) nextRound(v *Visit, t Task) {
	next := Task{Part: Part{Item: t.Item, Round: t.Round + 1}, Stage: Work, Try: t.Try}
	delay := a.step(v).Loop.Delay
	pauses := delay > 0 && !t.Kept
	if !pauses && !v.Halted {
		a.attempt(v, next)
		return
	}
	// The job's number may have named a timer already, so the pause takes a number of its own.
	v.Tries++
	next.Try = v.Tries
	a.wait(v, next, Pausing, delay) // In a halted visit, this abandons the task.
}

// isRefused reports whether the outcome of an attempt is the refusal of an approval.
func (a *advance) isRefused(v *Visit, o Done) bool {
	return a.step(v).Type.WaitsForDecision && o.Branch == workflow.False
}

// completePart ends a task that has succeeded, after its last round if it has a loop.
func (a *advance) completePart(v *Visit, t Task, o Done) {
	if !a.step(v).Repeats() {
		a.complete(v, RecordVisit{Output: o.Output, Branch: o.Branch})
		return
	}
	// With a loop, o may be the outcome of the Check stage, so t.Refused says how the last round ended.
	if t.Refused || t.Round == 0 && a.isRefused(v, o) {
		v.Refused = true
	}
	if t.Item == 0 {
		a.complete(v, RecordVisit{Output: o.Output, Branch: a.repeatedBranch(v)})
		return
	}
	a.endItem(v, t, RecordPart{Status: Completed, Output: o.Output})
}

// failPart ends a task that has no attempt left, with its Error.
func (a *advance) failPart(v *Visit, t Task, output value.JSON) {
	if t.Round > 0 && t.Stage != Check {
		a.emit(RecordPart{Visit: v.Number, Part: t.Part, Status: Failed, Output: output, Error: t.Error})
		t.Error = fmt.Sprintf("round %d: %s", t.Round, t.Error)
	}
	if t.Stage == Plan {
		t.Cause = CauseUntried
	}
	if t.Item == 0 {
		a.fail(v, RecordVisit{Output: output, Error: t.Error, Cause: t.Cause})
		return
	}
	a.failItem(v, t, output)
}

// failItem records an item that has failed, and makes the foreach fail unless the step allows for that.
func (a *advance) failItem(v *Visit, t Task, output value.JSON) {
	s := a.step(v)
	v.Failures++
	v.Refused = s.Type.WaitsForDecision // An approval that has failed was not granted.
	if !s.ContinueOnError || !t.Cause.Forgivable() {
		a.failForeach(v, t, fmt.Sprintf("the item at index %d: %s", t.Item-1, t.Error))
		a.endItem(v, t, RecordPart{Status: Failed, Output: output, Error: t.Error})
		return
	}
	if s.MaxFailures != nil && v.Failures > *s.MaxFailures {
		const tooMany = "more items failed than the %d that maxFailures allows. The last was that at index %d: %s"
		a.failForeach(v, t, fmt.Sprintf(tooMany, *s.MaxFailures, t.Item-1, t.Error))
	}
	a.endItem(v, t, RecordPart{Status: Failed, Output: withError("", t.Error), Error: t.Error})
}

func (a *advance) endItem(v *Visit, t Task, record RecordPart) {
	record.Visit = v.Number
	record.Item = t.Item
	a.emit(record)
	v.Bytes += OutputBytes(record.Output) + 1 // In the list of outputs, each has a comma.
	v.dropTask(t)
	a.continueItems(v)
}

// failForeach makes a foreach fail because of one task, once its other tasks have ended. If that will fail the run,
// they are halted now. If the step has an onError, the items that have begun go on to their end.
func (a *advance) failForeach(v *Visit, t Task, message string) {
	v.dropTask(t)
	if v.Failure != "" {
		return
	}
	v.Failure = message
	v.FailureCause = t.Cause
	if a.step(v).Targets(workflow.OnError, "") == nil {
		a.halt(v)
	}
}

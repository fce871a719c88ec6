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
		a.emit(StoreItems{v.Number, o.Items})
		v.Items, v.Earlier = len(o.Items), nil
		v.drop(t)
		a.proceed(v)
	}
}

func (a *advance) beginPart(v *Visit, item int) {
	t := Task{Part: Part{Item: item}}
	if a.step(v).Loop != nil {
		t.Round = 1
	}
	a.attempt(v, t)
}

// proceed is called when a task has gone. It begins more items or, once there are no tasks, ends the visit.
func (a *advance) proceed(v *Visit) {
	for !v.Halted && v.Failure == "" && v.Begun < v.Items && len(v.Tasks) < a.step(v).Concurrency {
		v.Begun++
		a.beginPart(v, v.Begun)
	}
	switch {
	case len(v.Tasks) > 0:
	case v.Failure != "":
		a.fail(v, RecordVisit{Error: v.Failure, Cause: a.failureCause(v)})
	case v.Cut || v.Begun < v.Items:
		a.cancel(v, "")
	default:
		a.dispatch(v, Task{Stage: Gather})
	}
}

// failureCause is that of a foreach which an item has stopped. continueOnError is about the items, so it doesn't
// also forgive the failure that has kept the rest of them from being tried.
func (a *advance) failureCause(v *Visit) Cause {
	if v.FailureCause == "" && a.step(v).ContinueOnError {
		return CauseUntried
	}
	return v.FailureCause
}

// repeatedBranch is the way that a step with items or rounds has gone. Only an approval goes one.
func (a *advance) repeatedBranch(v *Visit) string {
	if a.step(v).Branches() == nil {
		return ""
	}
	return Branch(!v.Refused)
}

// cutShort drops a task whose work will not be done.
func (a *advance) cutShort(v *Visit, t Task) {
	v.drop(t)
	v.Cut = true
	a.recordCancelled(v, t)
}

// recordCancelled lists an item that had begun, since what it did so far may have taken effect.
func (a *advance) recordCancelled(v *Visit, t Task) {
	begun := t.Attempts > 0 || t.Round > 1 || !t.First.IsZero()
	if t.Item > 0 && begun {
		a.emit(RecordPart{Visit: v.Number, Part: Part{Item: t.Item}, Status: Cancelled, Error: t.Error})
	}
}

// abandon is cutShort, and ends the visit if that was its last task.
func (a *advance) abandon(v *Visit, t Task) {
	a.cutShort(v, t)
	if v.Items == 0 {
		a.cancel(v, t.Error)
	} else {
		a.proceed(v)
	}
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
	case o.Branch == workflow.True:
		a.completePart(v, t, o)
	case t.Round < loop.MaxRounds:
		a.nextRound(v, t)
	default:
		t.Error = fmt.Sprintf("the loop made all %d of its rounds, and until never held; raise maxRounds if it needs more", loop.MaxRounds)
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
		t.Stage, t.Repeats = Check, 0
		a.dispatch(v, t)
	case t.Round < loop.MaxRounds:
		a.nextRound(v, t)
	default:
		a.completePart(v, t, o)
	}
}

func (a *advance) nextRound(v *Visit, t Task) {
	next := Task{Part: Part{t.Item, t.Round + 1}, Stage: Work, Try: t.Try}
	if delay := a.step(v).Loop.Delay; delay > 0 && !t.Kept || v.Halted {
		// The job's number may have named a timer already, so the pause takes one of its own.
		v.Tries++
		next.Try = v.Tries
		a.wait(v, next, Pausing, delay)
	} else {
		a.attempt(v, next)
	}
}

// isRefused reports whether the outcome of an attempt is the refusal of an approval.
func (a *advance) isRefused(v *Visit, o Done) bool {
	return a.step(v).Type == workflow.Approval && o.Branch == workflow.False
}

func (a *advance) completePart(v *Visit, t Task, o Done) {
	if !a.step(v).Repeats() {
		a.complete(v, RecordVisit{Output: o.Output, Branch: o.Branch})
		return
	}
	// With a loop, the outcome may be that of its until, so the task knows how the last round ended.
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

func (a *advance) failItem(v *Visit, t Task, output value.JSON) {
	s := a.step(v)
	v.Failures++
	v.Refused = s.Type == workflow.Approval // Nobody has granted it.
	if !s.ContinueOnError || !t.Cause.Forgivable() {
		a.failItems(v, t, fmt.Sprintf("the item at index %d: %s", t.Item-1, t.Error))
		a.endItem(v, t, RecordPart{Status: Failed, Output: output, Error: t.Error})
		return
	}
	if s.MaxFailures != nil && v.Failures > *s.MaxFailures {
		const tooMany = "more items failed than the %d that maxFailures allows. The last was that at index %d: %s"
		a.failItems(v, t, fmt.Sprintf(tooMany, *s.MaxFailures, t.Item-1, t.Error))
	}
	a.endItem(v, t, RecordPart{Status: Failed, Output: withError("", t.Error), Error: t.Error})
}

func (a *advance) endItem(v *Visit, t Task, record RecordPart) {
	record.Visit, record.Item = v.Number, t.Item
	a.emit(record)
	v.Bytes += len(record.Output) + 1
	v.drop(t)
	a.proceed(v)
}

// failItems binds a foreach to fail because of one task. If that will fail the run, the other items are stopped
// as the run would stop them. If the workflow handles it, those that have begun go on to their end.
func (a *advance) failItems(v *Visit, t Task, message string) {
	v.drop(t)
	if v.Failure != "" {
		return
	}
	v.Failure, v.FailureCause = message, t.Cause
	if a.step(v).Targets(workflow.OnError, "") == nil {
		a.halt(v)
	}
}

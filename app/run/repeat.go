package run

import (
	"fmt"

	"millrace/app/value"
	"millrace/app/workflow"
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
		a.complete(v, RecordVisit{Output: "[]"})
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
		a.fail(v, RecordVisit{Error: v.Failure})
	case v.Cut || v.Begun < v.Items:
		a.cancel(v, "")
	default:
		a.dispatch(v, Task{Stage: Gather})
	}
}

// abandon drops a task whose work will not be done.
func (a *advance) abandon(v *Visit, t Task) {
	v.drop(t)
	v.Cut = true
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
		a.complete(v, RecordVisit{Output: o.Output})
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
	t.Kept = o.Kept
	switch loop := a.step(v).Loop; {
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

func (a *advance) completePart(v *Visit, t Task, o Done) {
	if a.step(v).Repeats() {
		o.Branch = ""
	}
	if t.Item == 0 {
		a.complete(v, RecordVisit{Output: o.Output, Branch: o.Branch})
	} else {
		a.endItem(v, t, RecordPart{Status: Completed, Output: o.Output})
	}
}

// failPart ends a task that has no attempt left, with its Error.
func (a *advance) failPart(v *Visit, t Task, output value.JSON) {
	if t.Round > 0 && t.Stage != Check {
		a.emit(RecordPart{Visit: v.Number, Part: t.Part, Status: Failed, Output: output, Error: t.Error})
		t.Error = fmt.Sprintf("round %d: %s", t.Round, t.Error)
	}
	switch {
	case t.Item == 0:
		a.fail(v, RecordVisit{Output: output, Error: t.Error})
	case a.step(v).ContinueOnError:
		if v.Failures++; a.step(v).MaxFailures != nil && v.Failures > *a.step(v).MaxFailures {
			a.failItems(v, t, fmt.Sprintf("more items failed than the %d that maxFailures allows. The last was that at index %d: %s", v.Failures-1, t.Item-1, t.Error))
		}
		a.endItem(v, t, RecordPart{Status: Failed, Output: withError("", t.Error), Error: t.Error})
	default:
		a.failItems(v, t, fmt.Sprintf("the item at index %d: %s", t.Item-1, t.Error))
		a.endItem(v, t, RecordPart{Status: Failed, Output: output, Error: t.Error})
	}
}

func (a *advance) endItem(v *Visit, t Task, record RecordPart) {
	record.Visit, record.Item = v.Number, t.Item
	a.emit(record)
	v.Bytes += len(record.Output) + 1
	if v.Bytes > value.MaxBytes {
		a.failItems(v, t, fmt.Sprintf("together, the items' outputs are larger than the limit of %d MiB; work through the list in parts", value.MaxBytes>>20))
	}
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
	v.Failure = message
	if !a.step(v).HandlesFailure() {
		a.halt(v)
	}
}

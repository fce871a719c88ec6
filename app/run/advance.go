package run

import (
	"fmt"
	"slices"
	"time"

	"millrace/app/value"
	"millrace/app/workflow"
)

// Changes is what an event does to a run.
type Changes struct {
	State   State
	Effects []Effect
}

// Advance applies an event. One that is stale or repeated changes nothing, and
// ok is false. The state passed in is left as it was.
func Advance(def *workflow.Definition, state State, event Event, now time.Time) (changes Changes, ok bool) {
	a := &advance{Changes: Changes{State: state}, def: def, now: now}
	a.State.Open = slices.Clone(state.Open)
	if state.Status.Ended() || !event.apply(a) {
		return Changes{State: state}, false
	}
	a.conclude()
	return a.Changes, true
}

// advance is one call of Advance in progress.
type advance struct {
	Changes
	def    *workflow.Definition
	now    time.Time
	result value.JSON
}

func (a *advance) emit(e Effect) { a.Effects = append(a.Effects, e) }

func (Started) apply(a *advance) bool {
	if a.State.Status != Queued {
		return false
	}
	a.visit(a.def.Start)
	return true
}

// visit follows a route. An empty one ends the path.
func (a *advance) visit(step string) {
	switch {
	case step == "" || a.State.Stop != nil:
	case a.State.Visits >= a.def.MaxSteps:
		a.stop(Stop{Status: Failed, Message: fmt.Sprintf(
			"The run was stopped before step %q, at its limit of %d step executions. Look for a cycle with no way out, or raise settings.maxSteps.",
			step, a.def.MaxSteps)})
	default:
		a.State.Visits++
		a.attempt(Visit{Number: a.State.Visits, Step: step, Began: a.now})
	}
}

// enter moves a visit, open or new, into a phase.
func (a *advance) enter(v Visit, phase Phase, until time.Time) {
	v.Phase, v.Since, v.Until = phase, a.now, until
	if i := slices.IndexFunc(a.State.Open, func(open Visit) bool { return open.Number == v.Number }); i >= 0 {
		a.State.Open[i] = v
	} else {
		a.State.Open = append(a.State.Open, v)
	}
}

// end closes a visit and records it.
func (a *advance) end(v Visit, status Status, output value.JSON) {
	a.State.Open = slices.DeleteFunc(a.State.Open, func(open Visit) bool { return open.Number == v.Number })
	record := RecordVisit{Number: v.Number, Step: v.Step, Status: status, Attempts: v.Attempts(), Began: v.Began, Output: output, Error: v.Error, Branch: v.branch}
	if status == Cancelled {
		record.Reason = "the run " + map[Status]string{Failed: "failed", Cancelled: "was cancelled"}[a.State.Stop.Status]
	}
	if !v.IsResult() {
		a.emit(record)
	}
}

func (a *advance) complete(v Visit, output value.JSON, port workflow.Port) {
	v.Error, v.branch = "", map[workflow.Port]string{workflow.IfTrue: "true", workflow.IfFalse: "false"}[port]
	a.end(v, Completed, output)
	if v.IsResult() {
		a.result = output
		return
	}
	a.State.Last = v.Number
	a.visit(a.def.Step(v.Step).Target(port))
}

// fail ends a visit that has no attempt left.
func (a *advance) fail(v Visit, message string, output value.JSON) {
	v.Error = message
	a.end(v, Failed, output)
	switch handler := a.def.Step(v.Step).Target(workflow.OnError); {
	case handler != "":
		a.visit(handler)
	case v.IsResult():
		a.stop(Stop{Status: Failed, Message: "The run's result could not be rendered: " + message})
	default:
		a.stop(Stop{Status: Failed, Step: v.Step, Message: message})
	}
}

// conclude works out the run's status, and ends the run once nothing is open.
func (a *advance) conclude() {
	s := &a.State
	if len(s.Open) == 0 && s.Stop == nil && a.def.Result != nil && a.result == "" {
		a.attempt(Visit{Step: workflow.ResultID, Began: a.now})
	}
	switch {
	case slices.ContainsFunc(s.Open, func(v Visit) bool { return v.Phase == Attempting }):
		s.Status = Running
	case len(s.Open) > 0:
		s.Status = Waiting
	case s.Stop != nil:
		s.Status = s.Stop.Status
		a.emit(Finish{Result: "null"})
	default:
		s.Status = Completed
		a.emit(Finish{Result: a.result})
	}
}

package run

import (
	"maps"
	"slices"
	"time"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Changes is what an event does to a run: its new state, and the effects to carry out with it.
type Changes struct {
	State   State
	Effects []Effect
}

// Advance applies an event to a run. If the event is stale or repeated, it changes nothing and
// ok is false. The state that is passed in is never modified.
func Advance(def *workflow.Definition, state State, event Event, now time.Time) (changes Changes, ok bool) {
	a := newAdvance(def, state, now)
	if state.Status.Ended() || !event.apply(a) {
		return Changes{State: state}, false
	}
	// Deciding a step with needs can let a routed step start, and the other way round.
	for progress := true; progress; {
		progress = a.decideNeeds() || a.startArrived()
	}
	a.forgetMarks()
	a.updateStatus()
	return Changes{State: a.State, Effects: a.effects}, true
}

// advance is one call of Advance in progress. Its State is the new state.
type advance struct {
	State
	effects []Effect
	def     *workflow.Definition
	now     time.Time
	// undecided holds the steps with needs that have neither run nor been skipped.
	undecided workflow.StepSet
	// resultRendered is set once the definition's Result step has completed.
	resultRendered bool
	// result is that step's output. It is empty if the workflow only saves state, and has no result of its own.
	result value.JSON
}

// newAdvance copies the state's slices and maps. The visits stay shared until copyVisit is called for one.
func newAdvance(def *workflow.Definition, state State, now time.Time) *advance {
	a := &advance{State: state, def: def, now: now}
	a.Open = slices.Clone(a.Open)
	a.Arrived = slices.Clone(a.Arrived)
	a.Ends = slices.Clone(a.Ends)
	a.Marks = maps.Clone(a.Marks)
	a.Laps = maps.Clone(a.Laps)
	a.undecided = a.stepsWithPendingNeeds()
	return a
}

func (a *advance) emit(e Effect) { a.effects = append(a.effects, e) }

func (a *advance) step(v *Visit) *workflow.Step { return a.def.Step(v.Step) }

// copyVisit replaces an open visit with a copy that may be changed, and returns the copy.
func (a *advance) copyVisit(v *Visit) *Visit {
	copied := *v
	copied.Tasks = slices.Clone(v.Tasks)
	a.Open[slices.Index(a.Open, v)] = &copied
	return &copied
}

// findForUpdate is Find, but returns a visit that may be changed.
func (a *advance) findForUpdate(ref Ref, phases ...Phase) (*Visit, Task) {
	v, t := a.Find(ref, phases...)
	if v == nil {
		return nil, t
	}
	return a.copyVisit(v), t
}

// Deadline is the Ref of the timer that bounds the whole run.
var Deadline = Ref{Visit: -1}

func (Started) apply(a *advance) bool {
	if a.Status != Queued {
		return false
	}
	a.undecided = slices.Clone(a.def.WithNeeds)
	if a.def.Timeout > 0 {
		a.Deadline = a.now.Add(a.def.Timeout)
		a.emit(SetTimer{Ref: Deadline, At: a.Deadline})
	}
	for _, s := range a.def.Starts {
		a.arrive(s.ID)
	}
	return true
}

// updateStatus sets the run's status. Once no visit is open, it has the result rendered, and then ends the run.
func (a *advance) updateStatus() {
	if len(a.Open) == 0 && a.Stop == nil && a.def.Result != nil && !a.resultRendered {
		rendering := &Visit{Step: workflow.ResultID, Began: a.now}
		a.Open = append(a.Open, rendering)
		a.attempt(rendering, Task{Stage: Work})
	}
	switch {
	case slices.ContainsFunc(a.Open, func(v *Visit) bool { return v.Status() == Running }):
		a.Status = Running
	case len(a.Open) > 0:
		a.Status = Waiting
	case a.Stop != nil:
		a.finish(a.Stop.Status, Finish{})
	case a.result != "" || len(a.Ends) == 0:
		a.finish(Completed, Finish{Result: a.result})
	default:
		// If several paths have ended, the step that was declared last gives the result, so that timing plays no part.
		last := slices.MaxFunc(a.Ends, func(x, y End) int { return x.Index - y.Index })
		a.finish(Completed, Finish{Visit: last.Visit})
	}
}

func (a *advance) finish(status Status, f Finish) {
	if !a.Deadline.IsZero() {
		a.emit(ClearTimer{Ref: Deadline, At: a.Deadline})
	}
	a.Status = status
	a.Ends = nil
	a.Marks = nil
	a.Laps = nil
	a.emit(f)
}

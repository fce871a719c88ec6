package run

import (
	"maps"
	"slices"
	"time"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Changes is what an event does to a run.
type Changes struct {
	State   State
	Effects []Effect
}

// Advance applies an event. One that is stale or repeated changes nothing, and
// ok is false. The state passed in is left as it was.
func Advance(def *workflow.Definition, state State, event Event, now time.Time) (changes Changes, ok bool) {
	a := &advance{State: state, def: def, now: now}
	a.Open, a.Arrived, a.Ends = slices.Clone(a.Open), slices.Clone(a.Arrived), slices.Clone(a.Ends)
	a.Marks, a.Laps = maps.Clone(a.Marks), maps.Clone(a.Laps)
	a.undecided = a.stillNeeding()
	if state.Status.Ended() || !event.apply(a) {
		return Changes{State: state}, false
	}
	for a.decideNeeds() || a.startArrived() { //nolint:revive // Each can make work for the other.
	}
	a.forgetMarks()
	a.conclude()
	return Changes{a.State, a.effects}, true
}

// advance is one call of Advance in progress.
type advance struct {
	State
	effects []Effect
	def     *workflow.Definition
	now     time.Time
	// undecided holds the steps with needs that have neither run nor been skipped.
	undecided workflow.StepSet
	// rendered is set once the run's ending is. That gives no result unless the workflow has its own.
	rendered bool
	result   value.JSON
}

func (a *advance) emit(e Effect) { a.effects = append(a.effects, e) }

func (a *advance) step(v *Visit) *workflow.Step { return a.def.Step(v.Step) }

// own swaps an open visit for a copy that may be changed.
func (a *advance) own(v *Visit) *Visit {
	copied := *v
	copied.Tasks = slices.Clone(v.Tasks)
	a.Open[slices.Index(a.Open, v)] = &copied
	return &copied
}

// take is Find, for a visit that is about to be changed.
func (a *advance) take(ref Ref, phases ...Phase) (*Visit, Task) {
	v, t := a.Find(ref, phases...)
	if v == nil {
		return nil, t
	}
	return a.own(v), t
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
		a.emit(SetTimer{Deadline, a.Deadline})
	}
	for _, s := range a.def.Starts {
		a.arrive(s.ID)
	}
	return true
}

// conclude works out the run's status, and ends the run once nothing is open.
func (a *advance) conclude() {
	if len(a.Open) == 0 && a.Stop == nil && a.def.Result != nil && !a.rendered {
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
		// Where paths end apart, the declared order decides, so that timing can't.
		last := slices.MaxFunc(a.Ends, func(x, y End) int { return x.Index - y.Index })
		a.finish(Completed, Finish{Visit: last.Visit})
	}
}

func (a *advance) finish(status Status, f Finish) {
	if !a.Deadline.IsZero() {
		a.emit(ClearTimer{Deadline, a.Deadline})
	}
	a.Status, a.Ends, a.Marks, a.Laps = status, nil, nil, nil
	a.emit(f)
}

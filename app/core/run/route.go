package run

import (
	"fmt"
	"slices"

	"millrace/app/core/workflow"
)

// arrive follows a route to some steps, which startArrived then starts. Several arrivals at a step that
// hasn't started yet count as one.
func (a *advance) arrive(ids ...string) {
	for _, id := range ids {
		if a.Stop == nil && !slices.Contains(a.Arrived, id) {
			a.Arrived = append(a.Arrived, id)
		}
	}
}

func (a *advance) openSteps() workflow.StepSet {
	open := a.def.NewSet()
	for _, v := range a.Open {
		// A step can be unknown only if its version no longer loads, and then the run is being halted.
		if v.Index < len(a.def.Steps) && !v.IsResult() {
			open.Add(a.def.Steps[v.Index])
		}
	}
	return open
}

func (a *advance) arrivedSteps() workflow.StepSet {
	arrived := a.def.NewSet()
	for _, id := range a.Arrived {
		if s := a.def.Step(id); s != nil {
			arrived.Add(s)
		}
	}
	return arrived
}

// startArrived starts the steps that nothing unfinished can still reach, and reports whether there were any.
func (a *advance) startArrived() bool {
	if len(a.Arrived) == 0 {
		return false
	}
	open := a.openSteps()
	arrived := a.arrivedSteps()
	var ready []*workflow.Step
	for s := range a.def.In(arrived) {
		if !open.Has(s) && !s.Joins().Intersects(open) && !s.Joins().Intersects(arrived) {
			ready = append(ready, s)
		}
	}
	if ready == nil && a.def.HasCycle {
		ready = a.firstOfDeadlock(open, arrived)
	}
	for _, s := range ready {
		if a.Stop == nil {
			a.Arrived = slices.DeleteFunc(a.Arrived, func(id string) bool { return id == s.ID })
			a.begin(s)
		}
	}
	return ready != nil
}

// firstOfDeadlock looks for arrived steps that wait for each other, and for nothing else, as can happen on a cycle.
// It returns the first declared of them, or nil.
func (a *advance) firstOfDeadlock(open, arrived workflow.StepSet) []*workflow.Step {
	for s := range a.def.In(arrived) {
		if a.isInDeadlock(s, open, arrived) {
			return []*workflow.Step{s}
		}
	}
	return nil
}

// isInDeadlock reports whether a step waits for itself, and every step that it waits for also waits for it.
func (a *advance) isInDeadlock(s *workflow.Step, open, arrived workflow.StepSet) bool {
	awaited := a.awaitedSteps(s, open, arrived)
	if awaited == nil || !awaited.Has(s) {
		return false
	}
	for other := range a.def.In(awaited) {
		if !a.awaitedSteps(other, open, arrived).Has(s) {
			return false
		}
	}
	return true
}

// awaitedSteps returns the arrived steps that s waits for, directly or through others.
// It returns nil if s also waits for an open step.
func (a *advance) awaitedSteps(s *workflow.Step, open, arrived workflow.StepSet) workflow.StepSet {
	found := a.def.NewSet()
	for queue := []*workflow.Step{s}; len(queue) > 0; queue = queue[1:] {
		current := queue[0]
		if open.Has(current) || current.Joins().Intersects(open) {
			return nil
		}
		fresh := slices.Clone(current.Joins())
		fresh.Intersect(arrived)
		fresh.RemoveAll(found)
		found.AddAll(fresh)
		queue = slices.AppendSeq(queue, a.def.In(fresh))
	}
	return found
}

// begin opens a visit, and reports whether the run's limit of steps allowed it.
// The limit doesn't apply to the steps that always run, once the run is failing.
func (a *advance) begin(s *workflow.Step) bool {
	if a.Executions >= a.def.MaxSteps && a.Stop == nil {
		const message = "The run was stopped before step %q, at its limit of %d step executions. " +
			"Look for a cycle with no way out, or raise settings.maxSteps."
		a.stop(Stop{Status: Failed, Message: fmt.Sprintf(message, s.ID, a.def.MaxSteps)})
		return false
	}
	a.Visits++
	a.Executions++
	v := &Visit{Number: a.Visits, Step: s.ID, Index: s.Index, Lap: a.Laps[s.ID], Began: a.now, Cleanup: a.Stop != nil}
	if a.def.HasCycle && s.IsOnCycle() {
		a.Laps = withEntry(a.Laps, s.ID, v.Lap+1)
	}
	a.Open = append(a.Open, v)
	if s.If != nil || s.Foreach != nil || a.Resumed {
		a.dispatch(v, Task{Stage: Plan})
	} else {
		a.beginPart(v, 0)
	}
	return true
}

// withEntry sets a key of a map that may be nil, and returns the map.
func withEntry[V any](m map[string]V, key string, v V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = v
	return m
}

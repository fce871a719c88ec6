package run

import (
	"fmt"
	"slices"

	"millrace/app/core/workflow"
)

// arrive follows a route. Arrivals at a step that hasn't started yet merge into one.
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
func (a *advance) startArrived() (started bool) {
	if len(a.Arrived) == 0 {
		return false
	}
	open, arrived := a.openSteps(), a.arrivedSteps()
	var ready []*workflow.Step
	for s := range a.def.In(arrived) {
		if !open.Has(s) && !s.Joins().Meets(open) && !s.Joins().Meets(arrived) {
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

// firstOfDeadlock finds the first declared of some steps that wait for each other, and for nothing else.
func (a *advance) firstOfDeadlock(open, arrived workflow.StepSet) []*workflow.Step {
	// awaited is the arrived steps that s waits for, at any remove; nil if it also waits for an open one.
	awaited := func(s *workflow.Step) workflow.StepSet {
		found := a.def.NewSet()
		for queue := []*workflow.Step{s}; len(queue) > 0; queue = queue[1:] {
			if open.Has(queue[0]) || queue[0].Joins().Meets(open) {
				return nil
			}
			fresh := slices.Clone(queue[0].Joins())
			fresh.Keep(arrived)
			fresh.RemoveAll(found)
			found.AddAll(fresh)
			queue = slices.AppendSeq(queue, a.def.In(fresh))
		}
		return found
	}
	for s := range a.def.In(arrived) {
		others := awaited(s)
		if others != nil && others.Has(s) && !slices.ContainsFunc(slices.Collect(a.def.In(others)), func(o *workflow.Step) bool { return !awaited(o).Has(s) }) {
			return []*workflow.Step{s}
		}
	}
	return nil
}

// begin opens a visit, and reports whether the run's limit allowed it. Cleanup is never held to that limit.
func (a *advance) begin(s *workflow.Step) bool {
	if a.Executions >= a.def.MaxSteps && a.Stop == nil {
		a.stop(Stop{Status: Failed, Message: fmt.Sprintf(
			"The run was stopped before step %q, at its limit of %d step executions. Look for a cycle with no way out, or raise settings.maxSteps.",
			s.ID, a.def.MaxSteps)})
		return false
	}
	a.Visits, a.Executions = a.Visits+1, a.Executions+1
	v := &Visit{Number: a.Visits, Step: s.ID, Index: s.Index, Lap: a.Laps[s.ID], Began: a.now, Cleanup: a.Stop != nil}
	if a.def.HasCycle && s.Downstream().Has(s) {
		a.Laps = with(a.Laps, s.ID, v.Lap+1)
	}
	a.Open = append(a.Open, v)
	if s.If != nil || s.Foreach != nil || a.Resumed {
		a.dispatch(v, Task{Stage: Plan})
	} else {
		a.beginPart(v, 0)
	}
	return true
}

func with[V any](m map[string]V, key string, v V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = v
	return m
}

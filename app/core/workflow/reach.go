package workflow

import (
	"slices"
	"sync"
)

// reach is a step's place in the graph of routes, needs and elses. Each set is
// worked out when it is first asked for, and must not be changed.
type reach struct {
	before, after []*Step

	// Downstream is the steps that can follow this one. It has the step itself only if that is on a cycle.
	Downstream func() StepSet
	// Upstream is the steps that this one can follow.
	Upstream func() StepSet
	// Joins is the steps that this one waits for while they are unfinished: those
	// that can reach it without going round a cycle that it is on.
	Joins func() StepSet
}

type edge struct{ from, to *Step }

// link connects the steps. An edge to a step that doesn't exist has been reported, and is left out.
func (d *Definition) link() {
	connect := func(from, to *Step) bool {
		if from != nil && to != nil {
			from.after, to.before = append(from.after, to), append(to.before, from)
		}
		return from != nil && to != nil
	}
	d.WithNeeds = d.NewSet()
	for _, s := range d.Steps {
		for _, route := range s.Routes {
			for _, to := range route.To {
				connect(s, d.byID[to])
			}
		}
		if s.Needs != nil {
			d.WithNeeds.Add(s)
		}
		for _, need := range slices.Concat(s.Needs, []Need{{Step: s.ElseOf}}) {
			if source := d.byID[need.Step]; connect(source, s) && !slices.Contains(source.Dependents[max(0, len(source.Dependents)-1):], s) {
				source.Dependents = append(source.Dependents, s)
			}
		}
	}
	for _, s := range d.Steps {
		slices.SortFunc(s.after, byIndex)
		s.after = slices.Compact(s.after)
		s.Downstream = sync.OnceValue(func() StepSet { return d.search(s, func(s *Step) []*Step { return s.after }, nil) })
		s.Upstream = sync.OnceValue(func() StepSet { return d.searchBack(s, nil) })
	}
}

func byIndex(a, b *Step) int { return a.Index - b.Index }

// search finds what lies beyond a step, not crossing the edges that skip names in its direction of travel.
func (d *Definition) search(from *Step, next func(*Step) []*Step, skip func(at, next *Step) bool) StepSet {
	found := d.NewSet()
	for stack := []*Step{from}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, s := range next(at) {
			if !found.Has(s) && (skip == nil || !skip(at, s)) {
				found.Add(s)
				stack = append(stack, s)
			}
		}
	}
	return found
}

func (d *Definition) searchBack(from *Step, skip func(at, earlier *Step) bool) StepSet {
	return d.search(from, func(s *Step) []*Step { return s.before }, skip)
}

// findCycles needs the starts, since a back edge is one that leads to a step on the way there from a start.
func (d *Definition) findCycles() {
	cycles := map[edge]func() StepSet{}
	seen, onPath := d.NewSet(), d.NewSet()
	var walk func(s *Step)
	walk = func(s *Step) {
		seen.Add(s)
		onPath.Add(s)
		for _, next := range s.after {
			if back := (edge{s, next}); onPath.Has(next) {
				cycles[back] = sync.OnceValue(func() StepSet { return d.cycleOf(back) })
			} else if !seen.Has(next) {
				walk(next)
			}
		}
		onPath.Remove(s)
	}
	for _, s := range slices.Concat(d.Entries(), d.Steps) {
		if !seen.Has(s) {
			walk(s)
		}
	}
	d.HasCycle = len(cycles) > 0
	for _, s := range d.Steps {
		s.Joins = sync.OnceValue(func() StepSet {
			joins := d.searchBack(s, func(at, earlier *Step) bool {
				cycle := cycles[edge{earlier, at}]
				return cycle != nil && cycle().Has(s)
			})
			joins.Remove(s)
			return joins
		})
	}
}

// cycleOf is the steps that a back edge repeats: its head, and those after the head that reach its tail without passing it.
func (d *Definition) cycleOf(back edge) StepSet {
	cycle := d.searchBack(back.from, func(at, _ *Step) bool { return at == back.to })
	cycle.Add(back.from)
	cycle.Keep(back.to.Downstream())
	return cycle
}

// Entries lists, in declared order, the steps that a run begins with.
func (d *Definition) Entries() []*Step {
	set := d.NewSet()
	for _, s := range d.Starts {
		set.Add(s)
	}
	for s := range d.In(d.WithNeeds) {
		if len(s.before) == 0 {
			set.Add(s)
		}
	}
	return slices.Collect(d.In(set))
}

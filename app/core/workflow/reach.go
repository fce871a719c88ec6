package workflow

import (
	"slices"
	"sync"
)

// reach is a step's place in the graph of routes, needs and elses. Each set is
// computed when it is first asked for, and must not be changed.
type reach struct {
	// before and after list the step's direct neighbours.
	before, after []*Step

	// Downstream returns the steps that can follow this one. It has the step itself only if that is on a cycle.
	Downstream func() StepSet
	// Upstream returns the steps that this one can follow.
	Upstream func() StepSet
	// Joins returns the steps that this one waits for while they are unfinished: those
	// that can reach it without going round a cycle that it is on.
	Joins func() StepSet
}

// IsOnCycle reports whether the step can follow itself.
func (s *Step) IsOnCycle() bool { return s.Downstream().Has(s) }

type edge struct{ from, to *Step }

// link connects the steps. An edge to a step that doesn't exist is left out, and checkGraph reports it.
func (d *Definition) link() {
	d.WithNeeds = d.NewSet()
	for _, s := range d.Steps {
		for _, route := range s.Routes {
			for _, id := range route.To {
				if target := d.byID[id]; target != nil {
					connect(s, target)
				}
			}
		}
		if s.Needs != nil {
			d.WithNeeds.Add(s)
		}
		for _, need := range s.Needs {
			d.linkDependent(need.Step, s)
		}
		d.linkDependent(s.ElseOf, s)
	}
	for _, s := range d.Steps {
		slices.SortFunc(s.after, func(a, b *Step) int { return a.Index - b.Index })
		s.after = slices.Compact(s.after)
		s.Dependents = slices.Compact(s.Dependents)
		s.Downstream = sync.OnceValue(func() StepSet { return d.searchForward(s) })
		s.Upstream = sync.OnceValue(func() StepSet { return d.searchBack(s, nil) })
	}
}

func connect(from, to *Step) {
	from.after = append(from.after, to)
	to.before = append(to.before, from)
}

// linkDependent connects a step to one that it needs, or is the else of.
func (d *Definition) linkDependent(sourceID string, dependent *Step) {
	if source := d.byID[sourceID]; source != nil {
		connect(source, dependent)
		source.Dependents = append(source.Dependents, dependent)
	}
}

// search returns the steps that can be reached from a step by way of neighbours.
// It doesn't move from a step to a neighbour if skip, which may be nil, is true for the two.
func (d *Definition) search(from *Step, neighbours func(*Step) []*Step, skip func(at, neighbour *Step) bool) StepSet {
	found := d.NewSet()
	for stack := []*Step{from}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, s := range neighbours(at) {
			if !found.Has(s) && (skip == nil || !skip(at, s)) {
				found.Add(s)
				stack = append(stack, s)
			}
		}
	}
	return found
}

func (d *Definition) searchForward(from *Step) StepSet {
	return d.search(from, func(s *Step) []*Step { return s.after }, nil)
}

func (d *Definition) searchBack(from *Step, skip func(at, earlier *Step) bool) StepSet {
	return d.search(from, func(s *Step) []*Step { return s.before }, skip)
}

// findCycles sets HasCycle and each step's Joins. It needs the starts, because a back edge is one that leads to a
// step on the way there from a start.
func (d *Definition) findCycles() {
	cycles := map[edge]func() StepSet{}
	seen := d.NewSet()
	onPath := d.NewSet()
	var walk func(s *Step)
	walk = func(s *Step) {
		seen.Add(s)
		onPath.Add(s)
		for _, next := range s.after {
			if onPath.Has(next) {
				back := edge{from: s, to: next}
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
				cycle := cycles[edge{from: earlier, to: at}]
				return cycle != nil && cycle().Has(s)
			})
			joins.Remove(s)
			return joins
		})
	}
}

// cycleOf returns the steps that a back edge repeats: the step that it leads to, and the later steps that reach the
// edge without passing that step again.
func (d *Definition) cycleOf(back edge) StepSet {
	cycle := d.searchBack(back.from, func(at, _ *Step) bool { return at == back.to })
	cycle.Add(back.from)
	cycle.Intersect(back.to.Downstream())
	return cycle
}

// Entries lists the steps that a run begins with, in declared order: the starts, and the steps that need nothing.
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

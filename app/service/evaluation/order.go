package evaluation

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The order of a case's steps is read from the workflow's graph, never from the times at which they ran.

// graph is the tested workflow or one that is inline in it, with the ways that its steps went in the case's run.
type graph struct {
	def *workflow.Definition
	// above is what the paths of its steps start with.
	above string
	log   *callLog
}

// expectOrder has a case expect what its steps are behind, and what they come after.
func expectOrder(c *value.Object, def *workflow.Definition, log *callLog) {
	var guards []any
	after := value.NewObject()
	for _, g := range (graph{def: def, log: log}).withInline() {
		for _, s := range g.def.Steps {
			for _, guard := range g.guardsBy(s) {
				guards = append(guards, guard.Spec())
			}
			if earlier := g.justBefore(s); earlier != nil {
				after.Set(g.path(s), value.List(earlier))
			}
		}
	}
	if guards != nil {
		c.Set("guards", guards)
	}
	if after.Len() > 0 {
		c.Set("after", after)
	}
}

func (g graph) path(s *workflow.Step) string { return g.above + s.ID }

func (g graph) withInline() []graph {
	all := []graph{g}
	for _, s := range g.def.Steps {
		if s.Inline != nil {
			all = append(all, graph{def: s.Inline, above: g.path(s) + "/", log: g.log}.withInline()...)
		}
	}
	return all
}

// find returns the step at a path, and the graph that it is in. The step is nil if there is none.
func (g graph) find(path string) (graph, *workflow.Step) {
	ids := strings.Split(path, "/")
	id := ids[len(ids)-1]
	inner := graph{def: g.def.Inline(ids[:len(ids)-1]), above: strings.TrimSuffix(path, id), log: g.log}
	if inner.def == nil || id == workflow.ResultID {
		return inner, nil
	}
	return inner, inner.def.Step(id)
}

// isOrdered is true of a step that has sent something or waited.
func (g graph) isOrdered(s *workflow.Step) bool {
	worked := slices.ContainsFunc(g.log.ways[g.path(s)], func(way workflow.Exit) bool { return way != workflow.Skipped })
	return worked && !s.Type.Pure
}

// justBefore lists the steps that s waits for, without those that follow from the others.
func (g graph) justBefore(s *workflow.Step) (paths []string) {
	if !g.isOrdered(s) {
		return nil
	}
	earlier, implied := g.def.NewSet(), g.def.NewSet()
	for other := range g.def.In(s.Joins()) {
		if !g.isOrdered(other) {
			continue
		}
		earlier.Add(other)
		if !other.IsOnCycle() { // Steps on a cycle may each wait for the other.
			implied.AddAll(other.Joins())
		}
	}
	earlier.RemoveAll(implied)
	for other := range g.def.In(earlier) {
		paths = append(paths, g.path(other))
	}
	return paths
}

// mayWork finds the steps that could work if decider only went the given ways.
// With onPath, each other step that the case's run came to goes as it did there.
func (g graph) mayWork(decider *workflow.Step, ways []workflow.Exit, onPath bool) workflow.StepSet {
	return g.def.StepsThatMayRun(func(s *workflow.Step) []workflow.Exit {
		if s == decider {
			return ways
		}
		if taken := g.log.ways[g.path(s)]; onPath && taken != nil {
			return taken
		}
		return s.Exits()
	})
}

// otherWays lists the ways of a step besides the given ones.
func otherWays(s *workflow.Step, ways []workflow.Exit) []workflow.Exit {
	return slices.DeleteFunc(s.Exits(), func(way workflow.Exit) bool { return slices.Contains(ways, way) })
}

// canRefuse reports whether a step has a choice besides the given ways. To fail is no choice.
func canRefuse(s *workflow.Step, ways []workflow.Exit) bool {
	return slices.ContainsFunc(otherWays(s, ways), func(way workflow.Exit) bool { return way != workflow.Failure })
}

// guardsBy lists the sending steps that decider holds back, grouped by the ways that lead to them.
func (g graph) guardsBy(decider *workflow.Step) (guards []resource.Guard) {
	if !decider.IsBranching() && decider.If == nil {
		return nil
	}
	known := map[*workflow.Step][]workflow.Exit{}
	for _, onPath := range []bool{false, true} {
		waysTo := g.waysThrough(decider, onPath)
		for _, s := range g.def.Steps {
			ways := waysTo[s]
			if ways == nil || !sends(s) || !canRefuse(decider, ways) || slices.Equal(known[s], ways) {
				continue
			}
			known[s] = ways
			i := slices.IndexFunc(guards, func(o resource.Guard) bool { return o.OnPath == onPath && slices.Equal(o.Ways, ways) })
			if i < 0 {
				i = len(guards)
				guards = append(guards, resource.Guard{Step: g.path(decider), Ways: ways, OnPath: onPath})
			}
			guards[i].Holds = append(guards[i].Holds, g.path(s))
		}
	}
	return guards
}

// waysThrough has, for each step that can't work without decider, the ways of decider that lead to it.
func (g graph) waysThrough(decider *workflow.Step, onPath bool) map[*workflow.Step][]workflow.Exit {
	waysTo := map[*workflow.Step][]workflow.Exit{}
	anyway := g.mayWork(decider, nil, onPath)
	for _, way := range decider.Exits() {
		supposed := way
		if way == workflow.Failure && !decider.IsBranching() { // Its if has held, whether it then fails or not.
			supposed = workflow.Success
		}
		working := g.mayWork(decider, []workflow.Exit{way, supposed}, onPath)
		working.RemoveAll(anyway)
		for s := range g.def.In(working) {
			waysTo[s] = append(waysTo[s], way)
		}
	}
	return waysTo
}

// compareOrder has a remark for each step that has left its place. A step that is gone sends nothing, so it has none here.
func compareOrder(c *resource.Case, def *workflow.Definition, log *callLog) (remarks []string) {
	top := graph{def: def, log: log}
	for _, guard := range c.Guards {
		for _, path := range top.freedFrom(guard) {
			remark := fmt.Sprintf("The step %q is no longer behind %s.", path, describeGuard(guard, path))
			if !slices.Contains(remarks, remark) {
				remarks = append(remarks, remark)
			}
		}
	}
	for _, path := range c.After.Keys() {
		g, s := top.find(path)
		if s == nil {
			continue
		}
		for _, earlierPath := range c.After.Texts(path) {
			other, earlier := top.find(earlierPath)
			if earlier == nil || other.def != g.def || !s.Joins().Has(earlier) {
				remarks = append(remarks, fmt.Sprintf("The step %q no longer comes after %q.", path, earlierPath))
			}
		}
	}
	return remarks
}

// freedFrom lists the steps that a guard should hold, and doesn't.
func (g graph) freedFrom(guard resource.Guard) (paths []string) {
	own, decider := g.find(guard.Step)
	decides := decider != nil && canRefuse(decider, guard.Ways)
	var working workflow.StepSet
	if decides {
		working = own.mayWork(decider, otherWays(decider, guard.Ways), guard.OnPath)
	}
	for _, path := range guard.Holds {
		other, s := g.find(path)
		if s != nil && (!decides || other.def != own.def || working.Has(s)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func describeGuard(guard resource.Guard, held string) string {
	if guard.Step == held {
		return "its own if"
	}
	ways := make([]string, len(guard.Ways))
	for i, way := range guard.Ways {
		ways[i] = string(way)
	}
	return fmt.Sprintf("%q (%s)", guard.Step, strings.Join(ways, " or "))
}

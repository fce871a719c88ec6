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
// A case holds it in two fields: after lists the steps that a step waits for, and guards lists the approvals and
// conditions that can keep a step from sending.

// graph is the tested workflow or one that is inline in it, with the exits that its steps took in the case's run.
type graph struct {
	def *workflow.Definition
	// prefix is what the paths of its steps start with.
	prefix string
	log    *callLog
}

// expectOrder sets the fields guards and after of a case.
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

func (g graph) path(s *workflow.Step) string { return g.prefix + s.ID }

// withInline returns g and the graphs of all the workflows that are inline in it, at any depth.
func (g graph) withInline() []graph {
	all := []graph{g}
	for _, s := range g.def.Steps {
		if s.Inline != nil {
			all = append(all, graph{def: s.Inline, prefix: g.path(s) + "/", log: g.log}.withInline()...)
		}
	}
	return all
}

// find returns the step at a path, and the graph that it is in. The step is nil if there is none.
func (g graph) find(path string) (graph, *workflow.Step) {
	ids := strings.Split(path, "/")
	id := ids[len(ids)-1]
	inner := graph{def: g.def.Inline(ids[:len(ids)-1]), prefix: strings.TrimSuffix(path, id), log: g.log}
	if inner.def == nil || id == workflow.ResultID {
		return inner, nil
	}
	return inner, inner.def.Step(id)
}

// isOrdered reports whether a step's place matters, which it does if the step has sent something or waited.
func (g graph) isOrdered(s *workflow.Step) bool {
	worked := slices.ContainsFunc(g.log.exits[g.path(s)], func(exit workflow.Exit) bool { return exit != workflow.Skipped })
	return worked && !s.Type.Pure
}

// justBefore lists the steps that s waits for, leaving out those that another of them waits for already.
func (g graph) justBefore(s *workflow.Step) (paths []string) {
	if !g.isOrdered(s) {
		return nil
	}
	earlier := g.def.NewSet()
	implied := g.def.NewSet()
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

// mayRun returns the steps that could run if decider took only the given exits. With onPath, every other step
// that the case's run reached takes the exits that it took there.
func (g graph) mayRun(decider *workflow.Step, exits []workflow.Exit, onPath bool) workflow.StepSet {
	return g.def.StepsThatMayRun(func(s *workflow.Step) []workflow.Exit {
		if s == decider {
			return exits
		}
		if taken := g.log.exits[g.path(s)]; onPath && taken != nil {
			return taken
		}
		return s.Exits()
	})
}

// otherExits lists a step's exits besides the given ones.
func otherExits(s *workflow.Step, exits []workflow.Exit) []workflow.Exit {
	return slices.DeleteFunc(s.Exits(), func(exit workflow.Exit) bool { return slices.Contains(exits, exit) })
}

// canRefuse reports whether a step can choose an exit besides the given ones. Failing doesn't count as a choice.
func canRefuse(s *workflow.Step, exits []workflow.Exit) bool {
	return slices.ContainsFunc(otherExits(s, exits), func(exit workflow.Exit) bool { return exit != workflow.Failure })
}

// guardsBy lists the sending steps that decider holds back, grouped by the exits that lead to them. It looks twice: at
// all the paths through the graph, and then at only the path that the run took.
func (g graph) guardsBy(decider *workflow.Step) (guards []resource.Guard) {
	if !decider.IsBranching() && decider.If == nil {
		return nil
	}
	known := map[*workflow.Step][]workflow.Exit{}
	for _, onPath := range []bool{false, true} {
		exitsTo := g.exitsLeadingTo(decider, onPath)
		for _, s := range g.def.Steps {
			exits := exitsTo[s]
			if exits == nil || !sends(s) || !canRefuse(decider, exits) || slices.Equal(known[s], exits) {
				continue
			}
			known[s] = exits
			i := slices.IndexFunc(guards, func(other resource.Guard) bool {
				return other.OnPath == onPath && slices.Equal(other.Ways, exits)
			})
			if i < 0 {
				i = len(guards)
				guards = append(guards, resource.Guard{Step: g.path(decider), Ways: exits, OnPath: onPath})
			}
			guards[i].Holds = append(guards[i].Holds, g.path(s))
		}
	}
	return guards
}

// exitsLeadingTo maps each step that can't run without decider to the exits of decider that lead to it.
func (g graph) exitsLeadingTo(decider *workflow.Step, onPath bool) map[*workflow.Step][]workflow.Exit {
	exitsTo := map[*workflow.Step][]workflow.Exit{}
	regardless := g.mayRun(decider, nil, onPath)
	for _, exit := range decider.Exits() {
		assumed := exit
		if exit == workflow.Failure && !decider.IsBranching() { // Its if has held, whether it then fails or not.
			assumed = workflow.Success
		}
		working := g.mayRun(decider, []workflow.Exit{exit, assumed}, onPath)
		working.RemoveAll(regardless)
		for s := range g.def.In(working) {
			exitsTo[s] = append(exitsTo[s], exit)
		}
	}
	return exitsTo
}

// compareOrder returns a remark for each step that is no longer behind its guards, or after the steps that it waited
// for. A step that was removed has none, since compareSent reports that it sends nothing.
func compareOrder(c *resource.Case, def *workflow.Definition, log *callLog) (remarks []string) {
	top := graph{def: def, log: log}
	for _, guard := range c.Guards {
		for _, path := range top.unguardedSteps(guard) {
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

// unguardedSteps lists the steps that a guard should hold back, and doesn't.
func (g graph) unguardedSteps(guard resource.Guard) (paths []string) {
	own, decider := g.find(guard.Step)
	decides := decider != nil && canRefuse(decider, guard.Ways)
	var working workflow.StepSet
	if decides {
		working = own.mayRun(decider, otherExits(decider, guard.Ways), guard.OnPath)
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
	exits := make([]string, len(guard.Ways))
	for i, exit := range guard.Ways {
		exits[i] = string(exit)
	}
	return fmt.Sprintf("%q (%s)", guard.Step, strings.Join(exits, " or "))
}

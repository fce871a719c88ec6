package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/problem"
)

// checkGraph links the steps and checks their edges. It returns the steps that a run can reach.
// If an edge is broken it returns none, since steps that then look out of order most likely are not.
func (c *compiler) checkGraph(start []string) StepSet {
	c.def.link()
	c.findStarts(start)
	c.def.findCycles()
	for _, s := range c.def.Steps {
		c.checkRoutes(s)
		c.checkNeeds(s)
		c.checkElse(s)
	}
	c.checkNeedCycles()

	reachable := c.def.NewSet()
	if c.hasBrokenEdge {
		return reachable
	}
	for _, s := range c.def.Entries() {
		reachable.Add(s)
		reachable.AddAll(s.Downstream())
	}
	for _, s := range c.def.Steps {
		if !reachable.Has(s) && c.def.byID[s.ID] == s {
			c.Warnf(c.paths[s], "nothing leads to the step %q, so it will never run", s.ID)
		}
	}
	return reachable
}

// findStarts sets Definition.Starts: to the steps that start names or, if it is nil, to all that nothing leads to.
func (c *compiler) findStarts(start []string) {
	at := problem.Path{"start"}
	if start != nil {
		for _, id := range start {
			if s := c.findRouteTarget(id, at); s != nil {
				c.def.Starts = append(c.def.Starts, s)
			}
		}
		return
	}
	for _, s := range c.def.Steps {
		if len(s.before) == 0 && s.isRoutable() {
			c.def.Starts = append(c.def.Starts, s)
		}
	}
	if slices.ContainsFunc(c.def.Steps, (*Step).isRoutable) && len(c.def.Entries()) == 0 {
		c.refuseEdge(at, "is required, because a route leads to every step. Name the one that a run begins at.")
	}
}

// isRoutable reports whether a route may lead to the step. One with needs or an elseOf is started by those instead.
func (s *Step) isRoutable() bool { return s.Needs == nil && s.ElseOf == "" }

func (c *compiler) refuseEdge(at problem.Path, format string, args ...any) {
	c.hasBrokenEdge = true
	c.Errorf(at, format, args...)
}

// findStep returns the step that an edge names. If there is none, it reports that and returns nil.
func (c *compiler) findStep(id string, at problem.Path) *Step {
	s := c.def.byID[id]
	if s == nil {
		c.refuseEdge(at, "there is no step %q%s", id, problem.Suggest(id, c.ids))
	}
	return s
}

// findRouteTarget is findStep for a route or a start. It also returns nil for a step that is not routable.
func (c *compiler) findRouteTarget(id string, at problem.Path) *Step {
	s := c.findStep(id, at)
	if s == nil || s.isRoutable() {
		return s
	}
	switch {
	case s.Needs == nil:
		c.refuseEdge(at, "the step %q is the else of %q, so nothing may route to it", id, s.ElseOf)
	case len(s.Needs) == 0 && at[0] == "start":
		// A step that needs nothing starts with the run anyway, so naming it in start does no harm.
	default:
		c.refuseEdge(at, "the step %q has needs, so it starts by itself and nothing may route to it; use one or the other", id)
	}
	return nil
}

func (c *compiler) checkRoutes(s *Step) {
	for _, route := range s.Routes {
		at := c.paths[s].Key(string(route.Port))
		branch := Exit(route.Port).Branch()
		switch {
		case s.Type == unknownType:
		case route.Port == OnCase && !s.Type.HasCases:
			c.Errorf(at, "only a switch has cases; use next")
		case route.Port == OnCase:
			at = at.Key(route.Case)
			c.checkBranch(s, route.Case, at)
		case branch != "" && (!s.IsBranching() || s.Type.HasCases):
			c.Errorf(at, "only a condition or an approval branches this way; use next or onError")
		case branch != "":
			c.checkBranch(s, branch, at)
		}
		for _, to := range route.To {
			c.findRouteTarget(to, at)
		}
	}
}

func (c *compiler) checkBranch(s *Step, branch string, at problem.Path) {
	switch {
	case s.Type == unknownType:
	case !s.IsBranching():
		c.Errorf(at, "the step %q doesn't branch; only a condition, a switch or an approval does", s.ID)
	case s.Branches() == nil && s.Repeats():
		c.Errorf(at, "the step %q repeats, so it has no one branch to route by; test its output in a step that follows", s.ID)
	case !slices.Contains(s.Branches(), branch):
		c.Errorf(at, "the step %q has no branch %q%s", s.ID, branch, problem.Suggest(branch, s.Branches()))
	}
}

// checkNeeds checks a step's needs. It also spells out that a need on an approval is a need for its being granted.
func (c *compiler) checkNeeds(s *Step) {
	for i, need := range s.Needs {
		if need.Step == "" {
			continue // The field checker has reported it.
		}
		at := c.paths[s].Key("needs").Index(i)
		source := c.findStep(need.Step, at)
		switch {
		case source == nil:
		case need.Branch != "":
			c.checkBranch(source, need.Branch, at.Key("branch"))
		case source.Type.WaitsForDecision && !source.Repeats():
			s.requireGrant(source)
		}
	}
	if s.Needs == nil && s.RunWhen != All {
		c.Errorf(c.paths[s].Key("runWhen"), "is about a step's needs, and this step has none; add needs, or remove it")
	}
}

func (c *compiler) checkElse(s *Step) {
	if s.ElseOf == "" {
		return
	}
	at := c.paths[s].Key("elseOf")
	source := c.findStep(s.ElseOf, at)
	if source != nil && source.If == nil {
		c.Warnf(at, "the step %q has no condition of its own, so its else will never run", source.ID)
	}
	// The chain may run into a cycle that s is not on, so the walk is bounded.
	for range c.def.Steps {
		if source == nil {
			return
		}
		if source == s {
			c.refuseEdge(at, "makes the step its own else; name a step that runs before it")
			return
		}
		source = c.def.byID[source.ElseOf]
	}
}

// checkNeedCycles refuses a step with needs on a cycle. It reports each cycle once, at its first such step.
func (c *compiler) checkNeedCycles() {
	if !c.def.HasCycle {
		return
	}
	reported := c.def.NewSet()
	for s := range c.def.In(c.def.WithNeeds) {
		if reported.Has(s) || !s.IsOnCycle() {
			continue
		}
		cycle := slices.Clone(s.Downstream())
		cycle.Intersect(s.Upstream())
		reported.AddAll(cycle)
		const message = "forms a cycle, so the step would wait for itself: %s. Remove one of these links"
		c.refuseEdge(c.paths[s].Key("needs"), message, describeShortestCycle(s))
	}
}

// describeShortestCycle returns a text such as "a → b → a" for a step that is on a cycle.
func describeShortestCycle(s *Step) string {
	const maxShown = 20
	// Search backwards from s. For each step found, towards has the next one on the shortest way to s.
	towards := map[*Step]*Step{}
	queue := []*Step{s}
	for towards[s] == nil {
		current := queue[0]
		queue = queue[1:]
		for _, earlier := range current.before {
			if towards[earlier] == nil {
				towards[earlier] = current
				queue = append(queue, earlier)
			}
		}
	}
	ids := []string{s.ID}
	for next := towards[s]; next != s && len(ids) < maxShown; next = towards[next] {
		ids = append(ids, next.ID)
	}
	return strings.Join(append(ids, s.ID), " → ")
}

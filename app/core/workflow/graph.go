package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/problem"
)

// checkGraph links the steps and checks their edges. It returns the steps that a run can
// reach; none if an edge is broken, since what then looks out of order most likely is not.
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
	if c.brokenEdge {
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

func (c *compiler) findStarts(start []string) {
	for _, id := range start {
		if s := c.routedTo(id, problem.Path{"start"}); s != nil {
			c.def.Starts = append(c.def.Starts, s)
		}
	}
	if start != nil {
		return
	}
	for _, s := range c.def.Steps {
		if len(s.before) == 0 && s.Needs == nil && s.ElseOf == "" {
			c.def.Starts = append(c.def.Starts, s)
		}
	}
	routed := slices.ContainsFunc(c.def.Steps, func(s *Step) bool { return s.Needs == nil && s.ElseOf == "" })
	if routed && len(c.def.Entries()) == 0 {
		c.breakEdge(problem.Path{"start"}, "is required, because a route leads to every step. Name the one that a run begins at.")
	}
}

func (c *compiler) breakEdge(at problem.Path, format string, args ...any) {
	c.brokenEdge = true
	c.Errorf(at, format, args...)
}

func (c *compiler) named(id string, at problem.Path) *Step {
	s := c.def.byID[id]
	if s == nil {
		c.breakEdge(at, "there is no step %q%s", id, problem.Suggest(id, c.ids))
	}
	return s
}

// routedTo is named, for the end of a route or a start.
func (c *compiler) routedTo(id string, at problem.Path) *Step {
	switch s := c.named(id, at); {
	case s == nil:
	case s.Needs != nil && len(s.Needs) == 0 && at[0] == "start":
	case s.Needs != nil:
		c.breakEdge(at, "the step %q has needs, so it starts by itself and nothing may route to it; use one or the other", id)
	case s.ElseOf != "":
		c.breakEdge(at, "the step %q is the else of %q, so nothing may route to it", id, s.ElseOf)
	default:
		return s
	}
	return nil
}

func (c *compiler) checkRoutes(s *Step) {
	for _, route := range s.Routes {
		at, branch := c.paths[s].Key(string(route.Port)), map[Port]string{IfTrue: True, IfFalse: False}[route.Port]
		switch {
		case s.Type == unknownType:
		case route.Port == OnCase && s.Type != Switch:
			c.Errorf(at, "only a switch has cases; use next")
		case route.Port == OnCase:
			at = at.Key(route.Case)
			c.checkBranch(s, route.Case, at)
		case branch != "" && (!s.IsGate() || s.Type == Switch):
			c.Errorf(at, "only a condition or an approval branches this way; use next or onError")
		case branch != "":
			c.checkBranch(s, branch, at)
		}
		for _, to := range route.To {
			c.routedTo(to, at)
		}
	}
}

func (c *compiler) checkBranch(s *Step, branch string, at problem.Path) {
	switch {
	case s.Type == unknownType:
	case !s.IsGate():
		c.Errorf(at, "the step %q doesn't branch; only a condition, a switch or an approval does", s.ID)
	case s.Branches() == nil && s.Repeats():
		c.Errorf(at, "the step %q repeats, so it has no one branch to route by; test its output in a step that follows", s.ID)
	case !slices.Contains(s.Branches(), branch):
		c.Errorf(at, "the step %q has no branch %q%s", s.ID, branch, problem.Suggest(branch, s.Branches()))
	}
}

// checkNeeds also spells out that a need on an approval is a need for its being granted.
func (c *compiler) checkNeeds(s *Step) {
	for i, need := range s.Needs {
		at := c.paths[s].Key("needs").Index(i)
		switch source := c.def.byID[need.Step]; {
		case need.Step == "":
		case source == nil:
			c.named(need.Step, at)
		case need.Branch != "":
			c.checkBranch(source, need.Branch, at.Key("branch"))
		case source.Type == Approval && !source.Repeats():
			s.needGranted(source)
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
	source := c.named(s.ElseOf, at)
	if source != nil && source.If == nil {
		c.Warnf(at, "the step %q has no condition of its own, so its else will never run", source.ID)
	}
	for hops := 0; source != nil && hops < len(c.def.Steps); hops, source = hops+1, c.def.byID[source.ElseOf] {
		if source == s {
			c.breakEdge(at, "makes the step its own else; name a step that runs before it")
			return
		}
	}
}

// checkNeedCycles names each cycle once, at its first step with needs.
func (c *compiler) checkNeedCycles() {
	reported := c.def.NewSet()
	for s := range c.def.In(c.def.WithNeeds) {
		if !c.def.HasCycle || reported.Has(s) || !s.Downstream().Has(s) {
			continue
		}
		cycle := slices.Clone(s.Downstream())
		cycle.Keep(s.Upstream())
		reported.AddAll(cycle)
		c.breakEdge(c.paths[s].Key("needs"), "forms a cycle, so the step would wait for itself: %s. Remove one of these links", c.shortestCycle(s))
	}
}

func (c *compiler) shortestCycle(s *Step) string {
	cameFrom := map[*Step]*Step{}
	for queue := []*Step{s}; cameFrom[s] == nil; queue = queue[1:] {
		for _, earlier := range queue[0].before {
			if cameFrom[earlier] == nil {
				cameFrom[earlier], queue = queue[0], append(queue, earlier)
			}
		}
	}
	ids := []string{s.ID}
	for at := cameFrom[s]; at != s && len(ids) < 20; at = cameFrom[at] {
		ids = append(ids, at.ID)
	}
	return strings.Join(append(ids, s.ID), " → ")
}

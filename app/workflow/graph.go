package workflow

import "millrace/app/problem"

func (c *compiler) checkGraph() {
	whole := c.checkTarget(c.def.Start, problem.Path{"start"})
	for _, s := range c.def.Steps {
		whole = c.checkRoutes(s) && whole
	}
	// With a broken edge, what looks unreachable or out of order is most likely not.
	reachable := map[string]bool{}
	if whole {
		reachable = c.def.downstream(c.def.Start)
		reachable[c.def.Start] = true
	}
	refs := referenceChecker{compiler: c, reachable: reachable, downstream: map[string]map[string]bool{}}
	for _, s := range c.def.Steps {
		if whole && s.ID != "" && !reachable[s.ID] {
			c.Warnf(c.paths[s], "nothing leads to the step %q, so it will never run", s.ID)
		}
		refs.checkStep(s)
	}
	if c.def.Result != nil {
		refs.checkStep(c.def.Result)
	}
}

func (c *compiler) checkRoutes(s *Step) (whole bool) {
	whole = true
	for _, port := range Ports {
		to, connected := s.Routes[port]
		if !connected {
			continue
		}
		at := c.paths[s].Key(string(port))
		if (port == IfTrue || port == IfFalse) && !s.Type.Branches {
			c.Errorf(at, "only a condition or an approval branches; use next or onError")
		}
		whole = c.checkTarget(to, at) && whole
	}
	return whole
}

func (c *compiler) checkTarget(id string, at problem.Path) bool {
	_, exists := c.def.byID[id]
	if !exists && id != "" {
		c.Errorf(at, "there is no step %q%s", id, problem.Suggest(id, c.ids))
	}
	return exists
}

// downstream finds the steps that can follow id. It holds id only if that is on a cycle.
func (d *Definition) downstream(id string) map[string]bool {
	found := map[string]bool{}
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		for _, to := range d.byID[queue[0]].Routes {
			if !found[to] {
				found[to], queue = true, append(queue, to)
			}
		}
	}
	return found
}

package workflow

import (
	"slices"

	"millrace/app/problem"
	"millrace/app/value"
)

// checkWorkspaceLife warns of the first wait during which a workspace with ttlSeconds could be reclaimed.
func (c *compiler) checkWorkspaceLife() {
	workspace := c.def.Workspace
	if workspace == nil || workspace.TTL == 0 || c.def.Timeout > 0 && c.def.Timeout <= workspace.TTL {
		return
	}
	waits := make([]float64, len(c.def.Steps))
	for _, s := range c.def.Steps {
		if seconds := c.def.longestWait(s); seconds > 0 && !c.def.isBeforeWorkspace(s) {
			waits[s.Index] = seconds
		}
	}
	for _, s := range c.def.Steps {
		if waits[s.Index] == 0 {
			continue
		}
		seconds := waits[s.Index]
		for earlier := range c.def.In(s.Upstream()) {
			seconds += waits[earlier.Index]
		}
		if seconds >= workspace.TTL.Seconds() {
			c.Warnf(problem.Path{"workspace", "ttlSeconds"},
				"a run can wait longer than this by the end of the step %q, and would lose its workspace; "+
					"remove ttlSeconds to keep it for the whole run, or shorten the wait", s.ID)
			return
		}
	}
}

// isBeforeWorkspace reports whether a step always ends before the workspace is made.
func (d *Definition) isBeforeWorkspace(s *Step) bool {
	users := slices.DeleteFunc(slices.Clone(d.Steps), func(other *Step) bool {
		return !other.UsesWorkspace() && other.Type.Pace != Turn && (other.Type != Subworkflow || other.Inline != nil)
	})
	mayComeFirst := func(user *Step) bool { return !s.Downstream().Has(user) || s.Upstream().Has(user) }
	return len(users) > 0 && !slices.ContainsFunc(users, mayComeFirst)
}

// longestWait is how many seconds a step may wait for a person, a callback or a timer, over all of its visits.
func (d *Definition) longestWait(s *Step) float64 {
	var seconds float64
	switch {
	case s.Type == Approval || s.Type == Wait:
		seconds = secondsOrMost(s.Block.Get("timeoutSeconds"))
	case s.Type == Delay:
		seconds = secondsOrMost(s.Block.Get("seconds"))
	case s.Inline != nil:
		for _, inner := range s.Inline.Steps {
			seconds += s.Inline.longestWait(inner)
		}
	}
	if s.Loop != nil {
		seconds = seconds*float64(s.Loop.MaxRounds) + s.Loop.Delay.Seconds()*float64(s.Loop.MaxRounds-1)
	}
	if seconds > 0 && s.Downstream().Has(s) {
		seconds *= float64(d.MaxSteps) / 2 // Nearly every cycle has a second step.
	}
	return seconds
}

// secondsOrMost takes a template for the longest wait that it may come to.
func secondsOrMost(v any) float64 {
	if n, isNumber := value.ToNumber(v); isNumber {
		return n.Float()
	}
	return year
}

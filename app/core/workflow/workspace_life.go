package workflow

import (
	"cmp"
	"math"
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// checkWorkspaceLife warns of the first wait during which a workspace with ttlSeconds could be reclaimed.
func (c *compiler) checkWorkspaceLife() {
	workspace := c.def.Workspace
	if workspace == nil || workspace.TTL == 0 || c.def.Timeout > 0 && c.def.Timeout <= workspace.TTL {
		return
	}
	waits := make([]float64, len(c.def.Steps))
	for _, s := range c.def.Steps {
		if seconds := c.longestWait(c.def, s, true); seconds > 0 && !c.def.isBeforeWorkspace(s) {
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
		return !other.UsesWorkspace() && !other.Type.UsesModel && (other.Type != Subworkflow || other.Inline != nil)
	})
	mayComeFirst := func(user *Step) bool { return !s.Downstream().Has(user) || s.Upstream().Has(user) }
	return len(users) > 0 && !slices.ContainsFunc(users, mayComeFirst)
}

// longestWait is how many seconds a step may wait for a person, a callback or a timer, over all of its visits.
// With followNames, it looks into the workflow that a step calls by name.
func (c *compiler) longestWait(d *Definition, s *Step, followNames bool) float64 {
	seconds := retryWaits(s.Retry)
	switch {
	case s.Type == Approval || s.Type == Wait:
		seconds = secondsOrMost(s.Block.Get("timeoutSeconds"))
	case s.Type == Delay:
		seconds = secondsOrMost(s.Block.Get("seconds"))
	case s.Inline != nil:
		seconds += c.allWaits(s.Inline, followNames)
	case s.Type == Subworkflow && followNames && c.Workflow != nil:
		for _, spec := range c.Workflow(s.Block.Text("workflow")) {
			child, _ := Load(spec) // Even one with problems has its waits.
			seconds = max(seconds, c.allWaits(child, false))
		}
	}
	if s.Foreach != nil {
		items := cmp.Or(len(s.Spec.List("foreach")), MaxItems)
		seconds *= math.Ceil(float64(items) / float64(s.Concurrency))
	}
	if s.Loop != nil {
		seconds = seconds*float64(s.Loop.MaxRounds) + s.Loop.Delay.Seconds()*float64(s.Loop.MaxRounds-1)
	}
	if seconds > 0 && s.Downstream().Has(s) {
		seconds *= float64(d.MaxSteps) / 2 // Nearly every cycle has a second step.
	}
	return seconds
}

func (c *compiler) allWaits(d *Definition, followNames bool) (seconds float64) {
	for _, s := range d.Steps {
		seconds += c.longestWait(d, s, followNames)
	}
	return seconds
}

// retryWaits leaves out waits as short as the default policy's, or every long list would be warned of.
func retryWaits(r Retry) (seconds float64) {
	const negligible = 10
	for attempt := 1; attempt < r.MaxAttempts; attempt++ {
		seconds += r.Backoff(attempt).Seconds()
	}
	if seconds <= negligible {
		return 0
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

package workflow

import (
	"cmp"
	"math"
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// checkWorkspaceTTL warns of the first wait during which a workspace with ttlSeconds could be reclaimed.
func (c *compiler) checkWorkspaceTTL() {
	workspace := c.def.Workspace
	if workspace == nil || workspace.TTL == 0 {
		return
	}
	if c.def.Timeout > 0 && c.def.Timeout <= workspace.TTL {
		return // The run ends first.
	}
	waits := make([]float64, len(c.def.Steps))
	for _, s := range c.def.Steps {
		seconds := c.longestWait(c.def, s, true)
		if seconds > 0 && !c.def.isBeforeWorkspace(s) {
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
	users := slices.DeleteFunc(slices.Clone(d.Steps), func(other *Step) bool { return !other.mayUseWorkspace() })
	mayComeFirst := func(user *Step) bool { return !s.Downstream().Has(user) || s.Upstream().Has(user) }
	return len(users) > 0 && !slices.ContainsFunc(users, mayComeFirst)
}

// mayUseWorkspace is like UsesWorkspace, but also counts an agent or a saved workflow, whose needs the spec doesn't show.
func (s *Step) mayUseWorkspace() bool {
	return s.UsesWorkspace() || s.Type.UsesModel || s.Type.RunsWorkflow && s.Inline == nil
}

// longestWait returns how many seconds a step may wait for a person, a callback or a timer, over all of its visits.
// With followNames, it looks into the workflow that a step calls by name.
func (c *compiler) longestWait(d *Definition, s *Step, followNames bool) float64 {
	seconds := retryWaits(s.Retry)
	switch {
	case s.Type.waitField != "":
		seconds = secondsAtMost(s.Block.Get(s.Type.waitField))
	case s.Inline != nil:
		seconds += c.allWaits(s.Inline, followNames)
	case s.Type.RunsWorkflow && followNames && c.Workflow != nil:
		for _, spec := range c.Workflow(s.CalledWorkflow()) {
			child, _ := Load(spec) // A definition with problems still shows its waits.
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
	if seconds > 0 && s.IsOnCycle() {
		seconds *= float64(d.MaxSteps) / 2 // Nearly every cycle has a second step.
	}
	return seconds
}

func (c *compiler) allWaits(d *Definition, followNames bool) float64 {
	seconds := 0.0
	for _, s := range d.Steps {
		seconds += c.longestWait(d, s, followNames)
	}
	return seconds
}

// retryWaits adds up the seconds between a step's attempts. It ignores a sum as small as the default policy's,
// since every foreach over a long list would otherwise get a warning.
func retryWaits(r Retry) float64 {
	const negligible = 10
	seconds := 0.0
	for attempt := 1; attempt < r.MaxAttempts; attempt++ {
		seconds += r.Backoff(attempt).Seconds()
	}
	if seconds <= negligible {
		return 0
	}
	return seconds
}

// secondsAtMost returns the seconds in a field or, for a template, the most that the field allows.
func secondsAtMost(v any) float64 {
	if n, isNumber := value.ToNumber(v); isNumber {
		return n.Float()
	}
	return secondsPerYear
}

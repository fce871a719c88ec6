package views

import (
	"net/url"
	"time"

	"millrace/app/core/run"
	"millrace/app/service/history"
)

// Chart shows runs by outcome over a period.
type Chart struct {
	Period Period
	// Tallies has one entry for each bar, oldest first.
	Tallies []history.Tally
	// Workflow is the name of the workflow whose runs these are, or "" for all workflows.
	Workflow string
}

// Period is a stretch of time up to now that a chart can show.
type Period struct {
	// Name is the value of the "period" parameter.
	Name  string
	Label string
	Bars  int
	// Hours is the time that one bar covers.
	Hours int
}

var periods = []Period{
	{Name: "", Label: "24 hours", Bars: 24, Hours: 1},
	{Name: "week", Label: "7 days", Bars: 28, Hours: 6},
	{Name: "month", Label: "30 days", Bars: 30, Hours: 24},
}

// PeriodNamed returns the period with the given name, or the shortest one if the name is unknown.
func PeriodNamed(name string) Period {
	for _, p := range periods {
		if p.Name == name {
			return p
		}
	}
	return periods[0]
}

// segment is one outcome's part of a bar.
type segment struct {
	status run.Status
	runs   int
	// y and height are percentages of the chart's height.
	y, height string
}

// total adds up the tallies of all bars.
func (c Chart) total() history.Tally {
	sum := history.Tally{From: c.Tallies[0].From}
	for _, t := range c.Tallies {
		sum.Completed += t.Completed
		sum.Failed += t.Failed
		sum.Cancelled += t.Cancelled
		sum.Usage = sum.Usage.Plus(t.Usage)
	}
	return sum
}

// tallestBar returns the largest number of runs in one bar.
func (c Chart) tallestBar() int {
	most := 0
	for _, t := range c.Tallies {
		most = max(most, t.Completed+t.Failed+t.Cancelled)
	}
	return most
}

func (c Chart) hasRuns() bool { return c.tallestBar() > 0 }

// segments stacks the outcomes of a tally from the bottom. Even one run among thousands gets a visible height, since
// that one may be the failure.
func (c Chart) segments(t history.Tally) []segment {
	const minHeight = 2.5
	segments := []segment{
		{status: run.Completed, runs: t.Completed},
		{status: run.Failed, runs: t.Failed},
		{status: run.Cancelled, runs: t.Cancelled},
	}
	top := 100.0
	for i, s := range segments {
		height := 0.0
		if s.runs > 0 {
			height = max((100-2*minHeight)*float64(s.runs)/float64(c.tallestBar()), minHeight)
		}
		top -= height
		segments[i].y = percent(top)
		segments[i].height = percent(height)
	}
	return segments
}

// runsURL returns the list of the runs that a tally counts. An empty status means all of them.
func (c Chart) runsURL(t history.Tally, status run.Status) string {
	query := url.Values{"since": {t.From.Format(time.RFC3339)}}
	setOrDelete(query, "workflow", c.Workflow)
	setOrDelete(query, "status", string(status))
	if !t.Until.IsZero() {
		query.Set("until", t.Until.Format(time.RFC3339))
	}
	return runsURL + "?" + query.Encode()
}

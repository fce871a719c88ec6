package views

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"millrace/app/core/run"
	"millrace/app/service/history"
)

// Chart shows runs by outcome over a period.
type Chart struct {
	Period  Period
	Tallies []history.Tally
	// Workflow is the name of the one whose runs these are; "" for all.
	Workflow string
}

func (c Chart) hasRuns() bool {
	return slices.ContainsFunc(c.Tallies, func(t history.Tally) bool { return t.Completed+t.Failed+t.Cancelled > 0 })
}

// Period is a stretch of time up to now, in bars of so many hours.
type Period struct {
	Name, Label string
	Bars, Hours int
}

var periods = []Period{{"", "24 hours", 24, 1}, {"week", "7 days", 28, 6}, {"month", "30 days", 30, 24}}

// PeriodNamed is the first for a name that none has.
func PeriodNamed(name string) Period {
	for _, p := range periods {
		if p.Name == name {
			return p
		}
	}
	return periods[0]
}

// slice is one outcome's part of a bar, or of the whole.
type slice struct {
	status    run.Status
	runs      int
	y, height string
}

func (c Chart) total() (sum history.Tally) {
	for _, t := range c.Tallies {
		sum.Completed, sum.Failed, sum.Cancelled = sum.Completed+t.Completed, sum.Failed+t.Failed, sum.Cancelled+t.Cancelled
		sum.Usage = sum.Usage.Plus(t.Usage)
	}
	sum.From = c.Tallies[0].From
	return sum
}

func (c Chart) tallest() (runs int) {
	for _, t := range c.Tallies {
		runs = max(runs, t.Completed+t.Failed+t.Cancelled)
	}
	return runs
}

// slices gives even one run among thousands a sliver, since that one may be the failure.
func (c Chart) slices(t history.Tally) []slice {
	const sliver = 2.5
	all, top := []slice{{status: run.Completed, runs: t.Completed}, {status: run.Failed, runs: t.Failed}, {status: run.Cancelled, runs: t.Cancelled}}, 100.0
	for i, s := range all {
		height := 0.0
		if s.runs > 0 {
			height = max((100-2*sliver)*float64(s.runs)/float64(c.tallest()), sliver)
		}
		top -= height
		all[i].y, all[i].height = percent(top), percent(height)
	}
	return all
}

func percent(n float64) string { return fmt.Sprintf("%.1f%%", n) }

func (c Chart) runsURL(t history.Tally, status run.Status) string {
	query := url.Values{"since": {t.From.Format(time.RFC3339)}}
	for name, text := range map[string]string{"workflow": c.Workflow, "status": string(status)} {
		if text != "" {
			query.Set(name, text)
		}
	}
	if !t.Until.IsZero() {
		query.Set("until", t.Until.Format(time.RFC3339))
	}
	return runsURL + "?" + query.Encode()
}

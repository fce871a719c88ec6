package views

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// TimelineLength is how many visits the timeline shows at a time. By default a run makes no more than that.
const TimelineLength = 500

// barStatuses are the statuses that the bars of the timeline show, in the order of its legend.
var barStatuses = []run.Status{run.Queued, run.Running, run.Waiting}

// timelineRow is a visit's row in the timeline.
type timelineRow struct {
	history.Visit
	Step *workflow.Step
	bars []bar
	// noted is set if a missing path was taken as empty.
	noted bool
	open  bool
	// detailURL is the address of the row's StepDetail.
	detailURL string
	// callbackURL is the address that ends a wait step, while it waits.
	callbackURL string
	now         time.Time
}

// bar is a stretch of time that a visit spent in one status.
type bar struct {
	status run.Status
	length time.Duration
	// left and width are percentages of the run's duration.
	left, width string
}

// shownVisits returns the numbers of the first and the last visit on the page, or zeros if it has none.
func (r Run) shownVisits() (first, last int) {
	if len(r.Visits) == 0 {
		return 0, 0
	}
	return r.Visits[0].Number, r.Visits[len(r.Visits)-1].Number
}

// unreachedSteps names the steps that have no row, such as those on a route that was not taken. It returns "" unless
// the run has ended and all its rows are on the page.
func (r Run) unreachedSteps() string {
	if !r.Status.Ended() || len(r.Visits) < r.VisitCount {
		return ""
	}
	var names []string
	for _, s := range r.Definition.Steps {
		if !slices.ContainsFunc(r.Visits, func(v history.Visit) bool { return v.Step == s.ID }) {
			names = append(names, s.Name)
		}
	}
	return value.Shorten(strings.Join(names, ", "), 1000)
}

// timelineRows returns a row for each visit. In the editor, the test of a single step shows only that step.
func (r Run) timelineRows() []timelineRow {
	var rows []timelineRow
	tested := testedStep(r.Run)
	for i, v := range r.Visits {
		if r.InEditor && tested != "" && tested != v.Step {
			continue
		}
		next := r.Visits[min(i+1, len(r.Visits)-1)]
		rows = append(rows, timelineRow{
			Visit:       v,
			Step:        r.Definition.Step(v.Step),
			bars:        r.bars(v),
			noted:       slices.Contains(r.NotedVisits, v.Number),
			open:        r.startsOpen(v) || r.precedesApproval(v, next),
			detailURL:   visitURL(run.VisitRef{Run: r.ID, Visit: v.Number}),
			callbackURL: r.Callbacks[v.Number],
			now:         r.Now,
		})
	}
	return rows
}

// startsOpen reports whether a visit's row is open without a click. That holds for the step that failed the run, for
// one that was tested alone, and for one with something to watch: an agent, a command, or a wait with its address.
func (r Run) startsOpen(v history.Visit) bool {
	if v.Status.Ended() {
		failedTheRun := v.Status == run.Failed && r.Stop != nil && r.Stop.Step == v.Step
		return failedTheRun || testedStep(r.Run) == v.Step
	}
	s := r.Definition.Step(v.Step)
	return (s.Type.UsesModel || s.Type.StreamsOutput || r.Callbacks[v.Number] != "") && !s.Repeats()
}

// precedesApproval reports whether the next visit waits for an approval, which is then likely to be about v's output.
func (r Run) precedesApproval(v, next history.Visit) bool {
	if r.InEditor || v.Status != run.Completed || v.Branch != "" || next.Status != run.Waiting {
		return false
	}
	return slices.ContainsFunc(r.Approvals.Items, func(a history.Approval) bool {
		return a.RunID == r.ID && a.Step == next.Step
	})
}

// endOrNow returns the time at which something finished, or the present if it has not.
func (r Run) endOrNow(finishedAt *time.Time) time.Time {
	if finishedAt != nil {
		return *finishedAt
	}
	return r.Now
}

// bars places a visit within the run's duration. A visit that would be too thin to see is stretched, and its bars keep
// their proportions.
func (r Run) bars(v history.Visit) []bar {
	const minWidth = 1.5
	end := r.endOrNow(v.FinishedAt)
	runSeconds := max(r.endOrNow(r.FinishedAt).Sub(r.StartedAt), time.Microsecond).Seconds()
	visitSeconds := max(end.Sub(v.StartedAt), time.Microsecond).Seconds()
	width := min(max(100*visitSeconds/runSeconds, minWidth), 100)
	left := min(100*v.StartedAt.Sub(r.StartedAt).Seconds()/runSeconds, 100-width)

	spans := v.Spans
	if len(spans) == 0 || r.Definition.Step(v.Step).Repeats() {
		spans = []history.Span{{From: v.StartedAt, Status: run.Running}}
	}
	var bars []bar
	for i, span := range spans {
		spanEnd := end
		if i+1 < len(spans) {
			spanEnd = spans[i+1].From
		}
		length := spanEnd.Sub(span.From)
		if length <= 0 {
			continue
		}
		bars = append(bars, bar{
			status: span.Status,
			length: length,
			left:   percent(left + width*span.From.Sub(v.StartedAt).Seconds()/visitSeconds),
			width:  percent(width * length.Seconds() / visitSeconds),
		})
	}
	return bars
}

// barsInWords says what the bars show, such as "Completed, queued 3 ms, running 1.2 s".
func (row timelineRow) barsInWords() string {
	words := []string{capitalize(row.Status)}
	for _, status := range barStatuses {
		var sum time.Duration
		for _, b := range row.bars {
			if b.status == status {
				sum += b.length
			}
		}
		if sum > 0 {
			words = append(words, string(status)+" "+formatDuration(sum))
		}
	}
	return strings.Join(words, ", ")
}

func visitID(number int) string { return "visit-" + itoa(number) }

func (row timelineRow) id() string { return visitID(row.Number) }

// stepDetail returns the row's StepDetail. query is added to its address.
func (row timelineRow) stepDetail(query string) lazyDetail {
	return lazyDetail{
		id:     row.id() + "-work",
		url:    row.detailURL + query,
		stamp:  fmt.Sprintf("%s-%d", row.Status, row.Attempts),
		reveal: row.open,
	}
}

func (row timelineRow) transcript() lazyDetail {
	return transcriptDetail(row.id(), row.detailURL+"/transcript", row.Status, row.now)
}

// hasParts reports whether the visit has items or rounds of its own to list.
func (row timelineRow) hasParts() bool {
	return row.Step.Repeats() && (row.Attempts > 0 || row.Items > 0) && row.Cause != run.CauseKept
}

// parts returns the list of the row's items and rounds. If it is longer than a page, it starts with those that failed.
func (row timelineRow) parts() lazyDetail {
	d := lazyDetail{id: row.id() + "-parts", url: row.detailURL + "/parts", stamp: string(row.Status)}
	if !row.Status.Ended() {
		d.stamp = row.now.Format(time.TimeOnly) // Items change too often to follow each one, so once a second will do.
	} else if row.FailedItems > 0 && row.Items > PartsPerPage {
		d.url += "?failed=1"
	}
	return d
}

// branchLabel names the branch that the visit took. The label of a switch stays as its author wrote it.
func (row timelineRow) branchLabel() string {
	if row.Step.Type.HasCases {
		return row.Branch
	}
	label := capitalize(row.Step.Type.BranchLabel(row.Branch))
	if row.Decision != nil && row.Decision.TimedOut && row.Decision.By == nil {
		return label + " by timeout"
	}
	return label
}

func (row timelineRow) branchTone() Tone {
	if row.Step.Type.WaitsForDecision && row.Branch == workflow.False {
		return Bad
	}
	if row.Decision != nil && row.Decision.TimedOut {
		return Warning
	}
	return Plain
}

func (row timelineRow) caption() string {
	return joinWithDots(row.Step.Type.Label, row.progress(), decidedBy(row.Decision), usageSummary(row.Usage), row.Reason)
}

// progress counts the visit's items, rounds or attempts. It is "" for a visit with a single attempt.
func (row timelineRow) progress() string {
	text := ""
	switch {
	case row.Items > 0 && row.FinishedAt == nil:
		text = fmt.Sprintf("%d of %s", row.ItemsEnded, Count(row.Items, "item"))
	case row.Items > 0:
		text = Count(row.Items, "item")
	case row.Round > 0:
		text = fmt.Sprintf("round %d", row.Round)
	case row.Step.Loop != nil && row.Attempts > 0: // Its attempts are those of all its rounds together.
		text = "in rounds"
	case row.Attempts > 1:
		text = Count(row.Attempts, "attempt")
	}
	if row.FailedItems > 0 {
		text += fmt.Sprintf(", %d failed", row.FailedItems)
	}
	return text
}

// decidedBy says who has decided an approval, and whether a timeout has. d may be nil.
func decidedBy(d *history.Decision) string {
	const maxNamed = 3
	switch {
	case d == nil:
		return ""
	case d.By == nil && d.TimedOut:
		return "nobody decided in time"
	case d.By == nil:
		return ""
	}
	text := "decided by " + strings.Join(d.By[:min(len(d.By), maxNamed)], ", ")
	if len(d.By) > maxNamed {
		text += " and " + Count(len(d.By)-maxNamed, "other")
	}
	if d.TimedOut {
		text += ", and in part by timeout"
	}
	return text
}

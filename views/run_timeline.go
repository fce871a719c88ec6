package views

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// line is a visit's row in the timeline.
type line struct {
	history.Visit
	Step                *workflow.Step
	Bars                []bar
	Noted, Open         bool
	DetailURL, Callback string
	Now                 time.Time
}

// bar is a stretch of a visit. left and width are percentages of the run's time.
type bar struct {
	status      run.Status
	left, width string
	length      time.Duration
}

func (r Run) until(finished *time.Time) time.Time {
	if finished != nil {
		return *finished
	}
	return r.Now
}

func (r Run) timeline() (lines []line) {
	for i, v := range r.Visits {
		if r.Test != nil && r.Test.Step != "" && r.Test.Step != v.Step && r.Brief {
			continue
		}
		lines = append(lines, line{
			Visit: v, Step: r.Definition.Step(v.Step), Bars: r.bars(v), Noted: slices.Contains(r.Noted, v.Number),
			Open: r.opensByItself(v, r.Visits[min(i+1, len(r.Visits)-1)]), DetailURL: workURL(run.VisitRef{Run: r.ID, Visit: v.Number}), Now: r.Now, Callback: r.Callbacks[v.Number],
		})
	}
	return lines
}

// bars stretches a visit that would be too thin to see, and keeps its proportions.
func (r Run) bars(v history.Visit) (bars []bar) {
	const thinnest = 1.5
	end, total := r.until(v.FinishedAt), max(r.until(r.FinishedAt).Sub(r.StartedAt), time.Microsecond).Seconds()
	length := max(end.Sub(v.StartedAt), time.Microsecond).Seconds()
	width := min(max(100*length/total, thinnest), 100)
	left := min(100*v.StartedAt.Sub(r.StartedAt).Seconds()/total, 100-width)
	spans := append(slices.Clone(v.Spans), history.Span{From: end})
	if len(v.Spans) == 0 || r.Definition.Step(v.Step).Repeats() {
		spans = []history.Span{{From: v.StartedAt, Status: run.Running}, {From: end}}
	}
	for i, span := range spans[:len(spans)-1] {
		if took := spans[i+1].From.Sub(span.From); took > 0 {
			bars = append(bars, bar{span.Status, percent(left + width*span.From.Sub(v.StartedAt).Seconds()/length), percent(width * took.Seconds() / length), took})
		}
	}
	return bars
}

// spent says in words what the bars show.
func (l line) spent() string {
	words := []string{capital(l.Status)}
	for _, status := range []run.Status{run.Queued, run.Running, run.Waiting} {
		var sum time.Duration
		for _, b := range l.Bars {
			if b.status == status {
				sum += b.length
			}
		}
		if sum > 0 {
			words = append(words, string(status)+" "+duration(sum))
		}
	}
	return strings.Join(words, ", ")
}

// opensByItself is true of the step that failed the run, of one that was tested alone, of an agent or a command at work, and of the one that an approver is asked about.
func (r Run) opensByItself(v, next history.Visit) bool {
	failedTheRun := v.Status == run.Failed && r.Stop != nil && r.Stop.Step == v.Step
	asked := slices.ContainsFunc(r.Approvals.Items, func(a history.Approval) bool { return a.RunID == r.ID && a.Step == next.Step })
	tested := r.Test != nil && r.Test.Step == v.Step && v.Status.Ended()
	s := r.Definition.Step(v.Step)
	speaks := (s.Type.UsesModel || s.Type.StreamsOutput || r.Callbacks[v.Number] != "") && !s.Repeats() && !v.Status.Ended()
	return failedTheRun || tested || speaks || !r.Brief && asked && next.Status == run.Waiting && v.Status == run.Completed && v.Branch == ""
}

func (l line) id() string { return visitID(l.Number) }

func visitID(number int) string { return "visit-" + itoa(number) }

func (l line) work(query string) detail {
	return detail{ID: l.id() + "-work", URL: l.DetailURL + query, Stamp: fmt.Sprintf("%s-%d", l.Status, l.Attempts), Reveal: l.Open}
}

func (l line) transcript() detail {
	return transcriptDetail(l.id(), l.DetailURL+"/transcript", l.Status, l.Now)
}

// transcriptDetail is read again with each update of the page, for as long as the turn runs.
func transcriptDetail(id, url string, status run.Status, now time.Time) detail {
	if status.Ended() {
		now = time.Time{}
	}
	return detail{ID: id + "-transcript", URL: url, Stamp: now.Format(time.RFC3339Nano)}
}

// following is read again with each update of the page.
func following(d detail, now time.Time) detail {
	d.Stamp = now.Format(time.RFC3339Nano)
	return d
}

// parts begins with the items that failed, which may be pages down the list.
func (l line) parts() detail {
	d := detail{ID: l.id() + "-parts", URL: l.DetailURL + "/parts", Stamp: string(l.Status)}
	if l.Status.Ended() && l.FailedItems > 0 && l.Items > PartsPerPage {
		d.URL += "?failed=1"
	}
	if !l.Status.Ended() { // Items change too often to follow each one.
		d.Stamp = l.Now.Format(time.TimeOnly)
	}
	return d
}

// branch leaves a switch's label as its author wrote it.
func (l line) branch() string {
	if l.Step.Type.HasCases {
		return l.Branch
	}
	label := capital(l.Step.Type.BranchLabel(l.Branch))
	if l.Decision != nil && l.Decision.TimedOut && l.Decision.By == nil {
		return label + " by timeout"
	}
	return label
}

// deciders says who has decided an approval, and whether a timeout has.
func deciders(d *history.Decision) string {
	const named = 3
	switch {
	case d == nil:
		return ""
	case d.By == nil && d.TimedOut:
		return "nobody decided in time"
	case d.By == nil:
		return ""
	}
	words := "decided by " + strings.Join(d.By[:min(len(d.By), named)], ", ")
	if len(d.By) > named {
		words += " and " + Count(len(d.By)-named, "other")
	}
	if d.TimedOut {
		words += ", and in part by timeout"
	}
	return words
}

func (l line) branchTone() Tone {
	if l.Step.Type.WaitsForDecision && l.Branch == workflow.False {
		return Bad
	}
	if l.Decision != nil && l.Decision.TimedOut {
		return Warning
	}
	return Plain
}

func (l line) caption() string {
	progress := ""
	switch {
	case l.Items > 0 && l.FinishedAt == nil:
		progress = fmt.Sprintf("%d of %s", l.ItemsEnded, Count(l.Items, "item"))
	case l.Items > 0:
		progress = Count(l.Items, "item")
	case l.Round > 0:
		progress = fmt.Sprintf("round %d", l.Round)
	case l.Step.Loop != nil && l.Attempts > 0: // Its attempts are those of all its rounds.
		progress = "in rounds"
	case l.Attempts > 1:
		progress = Count(l.Attempts, "attempt")
	}
	if l.FailedItems > 0 {
		progress += fmt.Sprintf(", %d failed", l.FailedItems)
	}
	return joinSome(l.Step.Type.Label, progress, deciders(l.Decision), spending(l.Usage), l.Reason)
}

package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/app/engine"
	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

// The timeline shows this many visits at a time, which is all that a run makes by default.
const timelineLength = 500

// The tabs of the run page.
const (
	InputTab  = "input"
	StepsTab  = ""
	ResultTab = "result"
)

// Run is the run page.
type Run struct {
	Frame
	*engine.Run
	Tab       string
	Approvals []engine.Approval
	// Noted lists the visits in which a missing path was taken as empty.
	Noted []int
	// Upto is the last visit to show; 0 for the latest.
	Upto int
	Now  time.Time
}

func (r Run) tabs() []Link {
	return []Link{
		{"Input", r.With("tab", InputTab), r.Tab == InputTab},
		{"Steps", r.With("tab", StepsTab), r.Tab != InputTab && r.Tab != ResultTab},
		{"Result", r.With("tab", ResultTab), r.Tab == ResultTab},
	}
}

func (r Run) stopNotice() *Notice {
	switch {
	case r.Stop == nil:
		return nil
	case r.Stop.Status == run.Failed:
		return &Notice{Tone: Bad, Text: r.Stop.String()}
	case r.Status.Ended():
		return &Notice{Tone: Plain, Text: r.Stop.String()}
	default:
		return &Notice{Tone: Warning, Text: r.Stop.String() + " The step in progress finishes first."}
	}
}

// line is a visit's row in the timeline.
type line struct {
	engine.Visit
	Step *workflow.Step
	// Left and Width place the bar, as percentages of the run's time.
	Left, Width string
	Noted, Open bool
	DetailURL   string
}

func (r Run) window() (from, to int) {
	if to = len(r.Visits); r.Upto > 0 {
		to = min(to, r.Upto)
	}
	return max(0, to-timelineLength), to
}

func (r Run) earlier() string {
	from, _ := r.window()
	return r.With("upto", strconv.Itoa(from))
}

func (r Run) timeline() []line {
	endOf := func(finished *time.Time) time.Time {
		if finished != nil {
			return *finished
		}
		return r.Now
	}
	const thinnest = 1.5
	total := max(endOf(r.FinishedAt).Sub(r.StartedAt), time.Millisecond).Seconds()
	from, to := r.window()
	lines := make([]line, 0, to-from)
	for _, v := range r.Visits[from:to] {
		width := min(max(100*endOf(v.FinishedAt).Sub(v.StartedAt).Seconds()/total, thinnest), 100)
		left := min(100*v.StartedAt.Sub(r.StartedAt).Seconds()/total, 100-width)
		lines = append(lines, line{
			Visit: v, Step: r.Definition.Step(v.Step), Left: fmt.Sprintf("%.1f%%", left), Width: fmt.Sprintf("%.1f%%", width),
			Noted: slices.Contains(r.Noted, v.Number), Open: r.opensByItself(v),
			DetailURL: fmt.Sprintf("%s/steps/%d", RunURL(r.ID), v.Number),
		})
	}
	return lines
}

// opensByItself is true of the step that failed the run, and of the one that an approver is asked about.
func (r Run) opensByItself(v engine.Visit) bool {
	failedTheRun := v.Status == run.Failed && r.Stop != nil && r.Stop.Step == v.Step
	next := r.Visits[min(v.Number, len(r.Visits)-1)]
	asked := slices.ContainsFunc(r.Approvals, func(a engine.Approval) bool { return a.Step == next.Step })
	return failedTheRun || asked && next.Status == run.Waiting && v.Status == run.Completed && v.Branch == ""
}

// id changes with Open, so that the row is drawn anew.
func (l line) id() string { return fmt.Sprintf("visit-%d-%t", l.Number, l.Open) }

// detailID changes whenever there is more to know, which makes an open row load it.
func (l line) detailID() string {
	return fmt.Sprintf("detail-%d-%s-%d", l.Number, l.Status, l.Attempts)
}

func (l line) detailTrigger() string {
	if l.Open {
		return "load"
	}
	return "intersect once"
}

func (l line) branchTone() Tone {
	if l.Step.Type == workflow.Approval && l.Branch == "false" {
		return Bad
	}
	return Plain
}

func (l line) caption() string {
	caption := l.Step.Type.Label
	if l.Attempts > 1 {
		caption += " · " + Count(l.Attempts, "attempt")
	}
	if l.Reason != "" {
		caption += " · " + l.Reason
	}
	return caption
}

func notesNotice(notes []string) *Notice {
	if len(notes) == 0 {
		return nil
	}
	return &Notice{Tone: Warning, Text: "These paths were missing, and were taken as empty:\n" + strings.Join(notes, "\n")}
}

// shownOutput is the visit's or, while it waits to try again, what its latest attempt got.
func shownOutput(v engine.VisitDetail) value.JSON {
	return cmp.Or(v.Output, v.Attempts.Items[0].Output)
}

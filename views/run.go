package views

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/engine"
	"millrace/app/paging"
	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

// TimelineLength is how many visits the timeline shows at a time: all that a run makes by default.
const TimelineLength = 500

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
	Approvals paging.Page[engine.Approval]
	RetriedAs uuid.UUID
	// Noted lists the visits in which a missing path was taken as empty.
	Noted []int
	Now   time.Time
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
	case r.Stop.Status == run.Failed && !r.Status.Ended():
		return &Notice{Tone: Bad, Text: r.Stop.String() + "\nWhat is in progress, and any cleanup, finishes first."}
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
	Now         time.Time
}

// asker says whose an approval is: a step's of this run, or a child run's.
func (r Run) asker(a engine.Approval) Link {
	if a.RunID == r.ID {
		return Link{Label: r.Definition.Step(a.Step).Name}
	}
	return Link{Label: "Open the child run " + shortID(a.RunID), URL: RunURL(a.RunID)}
}

func (r Run) title() string {
	return strings.Join(append([]string{r.WorkflowTitle}, r.Inline...), " / ")
}

func (r Run) crumbs() []Link {
	crumbs := []Link{{Label: "Workflow Runs", URL: "/runs"}}
	for _, id := range r.Ancestors {
		crumbs = append(crumbs, Link{Label: "Parent run " + shortID(id), URL: RunURL(id)})
	}
	return crumbs
}

// relative is a run that the one on the page came from, or led to.
type relative struct {
	Icon, Label string
	ID          uuid.UUID
}

func (r Run) related() []relative {
	return slices.DeleteFunc([]relative{
		{"workflow", "Child of the run", r.ParentID()},
		{"triangle-alert", "Handles the failure of the run", r.Handles},
		{"rotate-ccw", "Retry of the run", r.RetryOf()},
		{"rotate-ccw", "Retried as the run", r.RetriedAs},
	}, func(other relative) bool { return other.ID == uuid.Nil })
}

// unreached names the steps that have no row, such as those on a route not taken. That is known only with every row at hand.
func (r Run) unreached() string {
	if !r.Status.Ended() || len(r.Visits) < r.VisitCount {
		return ""
	}
	var names []string
	for _, s := range r.Definition.Steps {
		if !slices.ContainsFunc(r.Visits, func(v engine.Visit) bool { return v.Step == s.ID }) {
			names = append(names, s.Name)
		}
	}
	return value.Shorten(strings.Join(names, ", "), 1000)
}

// shown is the numbers of the first and the last visit on the page.
func (r Run) shown() (first, last int) {
	if len(r.Visits) == 0 {
		return 0, 0
	}
	return r.Visits[0].Number, r.Visits[len(r.Visits)-1].Number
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
	var lines []line
	for i, v := range r.Visits {
		width := min(max(100*endOf(v.FinishedAt).Sub(v.StartedAt).Seconds()/total, thinnest), 100)
		left := min(100*v.StartedAt.Sub(r.StartedAt).Seconds()/total, 100-width)
		lines = append(lines, line{
			Visit: v, Step: r.Definition.Step(v.Step), Left: fmt.Sprintf("%.1f%%", left), Width: fmt.Sprintf("%.1f%%", width),
			Noted: slices.Contains(r.Noted, v.Number), Open: r.opensByItself(v, r.Visits[min(i+1, len(r.Visits)-1)]),
			DetailURL: workURL(engine.Place{Run: r.ID, Visit: v.Number}), Now: r.Now,
		})
	}
	return lines
}

// opensByItself is true of the step that failed the run, and of the one that an approver is asked about.
func (r Run) opensByItself(v, next engine.Visit) bool {
	failedTheRun := v.Status == run.Failed && r.Stop != nil && r.Stop.Step == v.Step
	asked := slices.ContainsFunc(r.Approvals.Items, func(a engine.Approval) bool { return a.RunID == r.ID && a.Step == next.Step })
	return failedTheRun || asked && next.Status == run.Waiting && v.Status == run.Completed && v.Branch == ""
}

func (l line) id() string { return fmt.Sprintf("visit-%d", l.Number) }

func (l line) work(query string) detail {
	return detail{ID: l.id() + "-work", URL: l.DetailURL + query, Stamp: fmt.Sprintf("%s-%d", l.Status, l.Attempts), Reveal: l.Open}
}

// parts begins with the items that failed the step, which may be pages down the list.
func (l line) parts() detail {
	d := detail{ID: l.id() + "-parts", URL: l.DetailURL + "/parts", Stamp: string(l.Status)}
	if l.Status == run.Failed && l.Items > PartsPerPage {
		d.URL += "?failed=1"
	}
	if !l.Status.Ended() { // Items change too often to follow each one.
		d.Stamp = l.Now.Format(time.TimeOnly)
	}
	return d
}

// branch leaves a switch's label as its author wrote it.
func (l line) branch() string {
	if l.Step.Type == workflow.Switch {
		return l.Branch
	}
	return capital(l.Step.Type.BranchLabel(l.Branch))
}

func (l line) branchTone() Tone {
	if l.Step.Type == workflow.Approval && l.Branch == workflow.False {
		return Bad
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
	return joinSome(l.Step.Type.Label, progress, l.Reason)
}

package views

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// TimelineLength is how many visits the timeline shows at a time: all that a run makes by default.
const TimelineLength = 500

// The tabs of the run page.
const (
	InputTab     = "input"
	StepsTab     = ""
	ResultTab    = "result"
	WorkspaceTab = "workspace"
)

// Run is the run page.
type Run struct {
	Frame
	history.RunView
	Tab       string
	Approvals paging.Page[history.Approval]
	RetriedAs uuid.UUID
	Workspace history.Workspace
	// Noted lists the visits in which a missing path was taken as empty.
	Noted []int
	Now   time.Time
	// Brief is set in the editor, which has the graph and the other steps' data already.
	Brief bool
	// State is what the run read, and Saved what it rendered to be saved.
	State, Saved *value.Object
}

func (r Run) tabs() []Link {
	tabs := []Link{
		{"Input", r.With("tab", InputTab), r.Tab == InputTab},
		{"Steps", r.With("tab", StepsTab), r.Tab != InputTab && r.Tab != ResultTab && r.Tab != WorkspaceTab},
		{"Result", r.With("tab", ResultTab), r.Tab == ResultTab},
	}
	if r.HasWorkspace() {
		tabs = append(tabs, Link{"Workspace", r.With("tab", WorkspaceTab), r.Tab == WorkspaceTab})
	}
	return tabs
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

func (r Run) lineNotice() *Notice {
	if r.Position == nil {
		return nil
	}
	text := "This run waits its turn, since the workflow allows " + Count(r.Position.Limit, "run") + " at once"
	if r.Position.Key != "" {
		text += " with the key “" + r.Position.Key + "”"
	}
	switch r.Position.Ahead {
	case 0:
		text += ". It is next."
	case history.MaxAhead:
		text += ". At least " + grouped(r.Position.Ahead) + " are queued before it."
	default:
		text += ". It is number " + grouped(r.Position.Ahead+1) + " in line."
	}
	return &Notice{Tone: Plain, Text: text}
}

// asker says whose an approval is: a step's of this run, or a child run's.
func (r Run) asker(a history.Approval) Link {
	if a.RunID == r.ID {
		return Link{Label: r.Definition.Step(a.Step).Name}
	}
	return Link{Label: "Open the child run " + shortID(a.RunID), URL: RunURL(a.RunID)}
}

func (r Run) title() string {
	return strings.Join(append([]string{r.WorkflowTitle}, r.Inline...), " / ")
}

func (r Run) crumbs() []Link {
	crumbs := []Link{{Label: "Workflow Runs", URL: runsURL}}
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
	var holders []relative
	for _, id := range cmp.Or(r.Position, &history.QueuePosition{}).Holders {
		holders = append(holders, relative{"clock", "A slot is held by the run", id})
	}
	return slices.DeleteFunc(append(holders, []relative{
		{"workflow", "Child of the run", r.ParentID()},
		{"triangle-alert", "Handles the failure of the run", r.FailedRun},
		{"rotate-ccw", "Retry of the run", r.RetryOf()},
		{"rotate-ccw", "Retried as the run", r.RetriedAs},
	}...), func(other relative) bool { return other.ID == uuid.Nil })
}

// unreached names the steps that have no row, such as those on a route not taken. That is known only with every row at hand.
func (r Run) unreached() string {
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

// shown is the numbers of the first and the last visit on the page.
func (r Run) shown() (first, last int) {
	if len(r.Visits) == 0 {
		return 0, 0
	}
	return r.Visits[0].Number, r.Visits[len(r.Visits)-1].Number
}

// drawing leads from each node to its latest row, on whichever page of the timeline that is.
func (r Run) drawing() drawing {
	first, last := r.shown()
	d := draw(RunURL(r.ID), r.Definition, "", func(id string) string {
		switch p := r.Progress[id]; {
		case p.Visits == 0:
			return ""
		case p.Latest < first || p.Latest > last:
			return r.With("upto", itoa(p.Latest)) + "#" + visitID(p.Latest)
		default:
			return "#" + visitID(p.Latest)
		}
	})
	d.markRun(r.Run, true)
	return d
}

// fixURL opens the editor at the step that failed, with this run's data; "" if there is no such step to fix.
func (r Run) fixURL() string {
	if r.Status != run.Failed || r.Version == 0 || r.Stop.Step == "" || !r.Caller.Can(access.Write) {
		return ""
	}
	query := url.Values{"part": {WorkflowPart}, "step": {r.Stop.Step}, "run": {r.ID.String()}}
	if r.Stop.Step == workflow.ResultID {
		query = url.Values{"part": {SettingsPart}, "run": {r.ID.String()}}
	} else if r.Inline != nil {
		query.Set("in", strings.Join(r.Inline, "/"))
	}
	return workflowKind.EditURL(r.Workflow) + "?" + query.Encode()
}

// newRunURL leads to the form for a run like this one, in the same environment; "" if the reader can't start such a run.
func (r Run) newRunURL() string {
	if !r.Definition.Triggers.Manual || r.Inline != nil || r.Test != nil {
		return ""
	}
	query := url.Values{"like": {r.ID.String()}}
	if r.SkipsStateSave {
		// The child of a run in dev or staging has no environment of its own, so a new run of it would be a real one.
		if r.Environment == "" || !r.Caller.Can(access.Write) {
			return ""
		}
		query.Set("environment", r.Environment)
	}
	return WorkflowURL(r.Workflow) + "/run?" + query.Encode()
}

func (r Run) retryTitle() string {
	version := "the current version"
	if r.Environment != "" {
		version = "the version in " + r.Environment
	}
	return "Go on in a new run of " + version + ", keeping what has completed"
}

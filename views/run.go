package views

import (
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/evaluation"
	"millrace/app/service/history"
)

// The tabs of the run page, as the "tab" parameter names them.
const (
	InputTab     = "input"
	StepsTab     = ""
	ResultTab    = "result"
	WorkspaceTab = "workspace"
)

// Run is the page of one run. The editor's test drawer shows a part of it.
type Run struct {
	Frame
	history.RunView
	Tab       string
	Approvals paging.Page[history.Approval]
	// RetriedAs is the run that retried this one, or uuid.Nil.
	RetriedAs uuid.UUID
	Workspace history.Workspace
	// NotedVisits has the numbers of the visits in which a missing path was taken as empty.
	NotedVisits []int
	// StateAtStart is the workflow's state as the run read it, and StateToSave is what the run rendered to replace it.
	StateAtStart *value.Object
	StateToSave  *value.Object
	// InEditor is set in the test drawer. The editor shows the graph and the other steps' data already.
	InEditor bool
	Now      time.Time
}

func (r Run) title() string {
	return strings.Join(append([]string{r.WorkflowTitle}, r.Inline...), " / ")
}

func (r Run) crumbs() []Link {
	crumbs := []Link{runsCrumb}
	for _, id := range r.Ancestors {
		crumbs = append(crumbs, Link{Label: "Parent run " + shortID(id), URL: RunURL(id)})
	}
	return crumbs
}

func (r Run) tabs() []Link {
	current := StepsTab
	if r.Tab == InputTab || r.Tab == ResultTab || r.Tab == WorkspaceTab {
		current = r.Tab
	}
	link := func(label, tab string) Link {
		return Link{Label: label, URL: r.URLWith("tab", tab), Current: tab == current}
	}
	tabs := []Link{link("Input", InputTab), link("Steps", StepsTab), link("Result", ResultTab)}
	if r.HasWorkspace() {
		tabs = append(tabs, link("Workspace", WorkspaceTab))
	}
	return tabs
}

// stopNotice says why the run has failed or was cancelled. It returns nil if neither has happened.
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

// queueNotice says where the run stands in the queue of its concurrency limit. It returns nil if it isn't queued there.
func (r Run) queueNotice() *Notice {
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
	case history.MaxRunsAhead:
		text += ". At least " + withCommas(r.Position.Ahead) + " are queued before it."
	default:
		text += ". It is number " + withCommas(r.Position.Ahead+1) + " in line."
	}
	return &Notice{Tone: Plain, Text: text}
}

// restartNotice explains why a retry has repeated steps that had completed. It returns nil if it has not.
func (r Run) restartNotice() *Notice {
	if r.Restart.From == "" {
		return nil
	}
	from := stepName(r.Definition, r.Restart.From)
	return &Notice{Tone: Plain, Text: "This retry began again from “" + from + "”, to fill a new workspace."}
}

// approvalSource names the step that asks for an approval or, if a child run asks, links to that run.
func (r Run) approvalSource(a history.Approval) Link {
	if a.RunID == r.ID {
		return Link{Label: r.Definition.Step(a.Step).Name}
	}
	return Link{Label: "Open the child run " + shortID(a.RunID), URL: RunURL(a.RunID)}
}

// relatedRun is a run that the one on the page came from, led to or waits for.
type relatedRun struct {
	icon  string
	label string
	id    uuid.UUID
}

func (r Run) relatedRuns() []relatedRun {
	var related []relatedRun
	add := func(icon, label string, id uuid.UUID) {
		if id != uuid.Nil {
			related = append(related, relatedRun{icon: icon, label: label, id: id})
		}
	}
	if r.Position != nil {
		for _, holder := range r.Position.Holders {
			add("clock", "A slot is held by the run", holder)
		}
	}
	add("workflow", "Child of the run", r.ParentID())
	add("triangle-alert", "Handles the failure of the run", r.FailedRun)
	add("rotate-ccw", "Retry of the run", r.RetryOf())
	add("rotate-ccw", "Retried as the run", r.RetriedAs)
	return related
}

// drawing draws the run's graph. Each node links to its latest row, on whichever page of the timeline that is.
func (r Run) drawing() drawing {
	first, last := r.shownVisits()
	d := drawWorkflow(RunURL(r.ID), r.Definition, "", func(id string) string {
		progress := r.Progress[id]
		switch {
		case progress.Visits == 0:
			return ""
		case progress.Latest < first || progress.Latest > last:
			return r.URLWith("upto", itoa(progress.Latest)) + "#" + visitID(progress.Latest)
		default:
			return "#" + visitID(progress.Latest)
		}
	})
	d.markRun(r.Run)
	return d
}

// fixURL opens the editor at the step that failed, with this run's data. It is "" if the reader has no such step to fix.
func (r Run) fixURL() string {
	if r.Status != run.Failed || r.Version == 0 || r.Stop.Step == "" || !r.Caller.Can(access.Write) {
		return ""
	}
	query := url.Values{"run": {r.ID.String()}}
	if r.Stop.Step == workflow.ResultID {
		query.Set("part", SettingsPart)
	} else {
		query.Set("part", WorkflowPart)
		query.Set("step", r.Stop.Step)
		setOrDelete(query, "in", strings.Join(r.Inline, "/"))
	}
	return workflowKind.EditURL(r.Workflow) + "?" + query.Encode()
}

// newRunURL leads to the form for a run like this one, in the same environment. It is "" if the reader can't start one.
func (r Run) newRunURL() string {
	if !r.Definition.Triggers.Manual() || r.Inline != nil || r.Test != nil {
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

func (r Run) newRunTooltip() string {
	if r.SkipsStateSave {
		return "Start another run with these inputs, in " + r.Environment
	}
	return "Start another run with these inputs"
}

func (r Run) retryTooltip() string {
	version := "the current version"
	if r.Environment != "" {
		version = "the version in " + r.Environment
	}
	return "Go on in a new run of " + version + ", keeping what has completed"
}

// retryConfirmation makes Retry ask first, if it would repeat steps that have completed.
func (r Run) retryConfirmation() templ.Attributes {
	if r.RestartsFrom == "" {
		return nil
	}
	question := "Retry from “" + stepName(r.Definition, r.RestartsFrom) + "”? " +
		"Its workspace is gone, so that step and all after it run again, even those that have completed."
	return templ.Attributes{"data-confirm": question}
}

func (r Run) canSaveAsCase() bool {
	return r.Caller.Can(access.Write) && evaluation.CanCapture(r.Run) && r.Case() == nil
}

package views

import (
	"cmp"
	"net/url"
	"strings"

	"millrace/app/core/format"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
	"millrace/app/service/trigger"
)

// Workflow is what the tabs of a workflow's page share.
type Workflow struct {
	Frame
	catalog.Workflow
	// HasDraft is set if the reader has unsaved changes to it.
	HasDraft bool
}

// Overview is the first tab.
type Overview struct {
	Workflow
	Chart Chart
	Runs  []history.Summary
	// Poll is zero if the workflow has none.
	Poll   trigger.Poll
	Memory history.SavedState
}

func (w Workflow) tabURL(tab string) string {
	return WorkflowURL(w.Name) + map[string]string{"Workflow": "/graph", "Executions": "/runs", "Schedules": "/schedules", "Webhook": "/webhook", "Releases": "/releases"}[tab]
}

func (w Workflow) tabs(current string) (links []Link) {
	for _, tab := range []string{"Overview", "Workflow", "Executions", "Schedules", "Webhook", "Releases"} {
		links = append(links, Link{tab, w.tabURL(tab), tab == current})
	}
	return links
}

var formatHelp = map[format.Format]string{
	format.Native:   "JSON that can say any workflow",
	format.Goagents: "JSON, ordered by depends_on",
	format.Tasks:    "YAML, agent-workflow/v1",
}

// entryCaption has the name as well, since two imports of one file share their title.
func entryCaption(e catalog.Entry) string {
	if title(e) == e.Name {
		return e.Description
	}
	return joinSome(e.Name, e.Description)
}

// Triggers says in words how a workflow's runs may start.
func Triggers(w catalog.Workflow) string {
	var on []string
	t := w.Definition.Triggers
	for i, isOn := range []bool{t.Manual, t.Webhook != nil, t.Schedule != nil, t.Poll != nil, t.Chat, t.MCP} {
		if isOn {
			on = append(on, []string{"manual", "webhook", "schedule", "poll", "chat", "MCP"}[i])
		}
	}
	return capital(cmp.Or(strings.Join(on, ", "), "none"))
}

func (w Workflow) unrunnable() *Notice {
	if err := w.CheckRunnable(); err != nil && (w.Archived || !w.NoLiveVersion) { // One that is idle has a notice on every tab.
		return &Notice{Tone: Warning, Text: err.Error()}
	}
	return nil
}

func (w Workflow) drawing() drawing {
	return draw(w.URL.Path, w.Definition, w.URL.Query().Get("step"), func(id string) string {
		if id == workflow.StartID {
			return ""
		}
		return w.URL.Path + "?step=" + id
	})
}

func (w Workflow) stepPanel() *stepPanel {
	s := w.Definition.Step(w.URL.Query().Get("step"))
	if s == nil || s == w.Definition.Result {
		return nil
	}
	return new(newStepPanel(&form{readOnly: true, shown: map[int]bool{}}, w.Definition, s, s.Spec, nil))
}

// calledWorkflow is "" also where a template chooses it, since there is then no page to link to.
func calledWorkflow(s *workflow.Step) string {
	if name := s.Templates["workflow"].Template(); name == nil || !name.IsLiteral() {
		return ""
	}
	return url.PathEscape(s.Block.Text("workflow"))
}

package views

import (
	"millrace/app/core/format"
	"millrace/app/service/catalog"
)

// Workflow is what the tabs of a workflow's page share.
type Workflow struct {
	Frame
	catalog.Workflow
	// HasDraft is set if the reader has unsaved changes to it.
	HasDraft bool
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

func (w Workflow) unrunnable() *Notice {
	if err := w.CheckRunnable(); err != nil && (w.Archived || !w.NoLiveVersion) { // One that is idle has a notice on every tab.
		return &Notice{Tone: Warning, Text: err.Error()}
	}
	return nil
}

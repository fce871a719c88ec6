package views

import (
	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/service/catalog"
)

// Workflow holds what the tabs of a workflow's page share.
type Workflow struct {
	Frame
	catalog.Workflow
	// HasDraft is set if the reader has unsaved changes to the workflow.
	HasDraft bool
}

// workflowTab is a tab of a workflow's page. Its path follows the workflow's address.
type workflowTab struct{ label, path string }

var (
	overviewTab   = workflowTab{label: "Overview", path: ""}
	graphTab      = workflowTab{label: "Workflow", path: "/graph"}
	executionsTab = workflowTab{label: "Executions", path: "/runs"}
	schedulesTab  = workflowTab{label: "Schedules", path: "/schedules"}
	webhookTab    = workflowTab{label: "Webhook", path: "/webhook"}
	releasesTab   = workflowTab{label: "Releases", path: "/releases"}

	workflowTabs = []workflowTab{overviewTab, graphTab, executionsTab, schedulesTab, webhookTab, releasesTab}
)

func (w Workflow) tabURL(tab workflowTab) string { return WorkflowURL(w.Name) + tab.path }

func (w Workflow) tabs(current workflowTab) []Link {
	var links []Link
	for _, tab := range workflowTabs {
		links = append(links, Link{Label: tab.label, URL: w.tabURL(tab), Current: tab == current})
	}
	return links
}

// canEdit reports whether the reader may change the workflow as it is now.
func (w Workflow) canEdit() bool { return w.Caller.Can(access.Write) && !w.Archived }

var formatHelp = map[format.Format]string{
	format.Native:   "JSON that can say any workflow",
	format.Goagents: "JSON, ordered by depends_on",
	format.Tasks:    "YAML, agent-workflow/v1",
}

// cannotRunNotice says why the workflow can't run. It returns nil if it can.
func (w Workflow) cannotRunNotice() *Notice {
	if w.NoLiveVersion && !w.Archived { // reviewNotice says so on every tab.
		return nil
	}
	if err := w.CheckRunnable(); err != nil {
		return &Notice{Tone: Warning, Text: err.Error()}
	}
	return nil
}

package views

import (
	"cmp"
	"strings"

	"millrace/app/service/catalog"
	"millrace/app/service/history"
	"millrace/app/service/trigger"
)

// Overview is the first tab.
type Overview struct {
	Workflow
	Chart Chart
	Runs  []history.Summary
	// Poll is zero if the workflow has none.
	Poll   trigger.Poll
	Memory history.SavedState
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

package views

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

const runsURL = "/runs"

// AllRuns is the topic of a page that follows a tenant's runs. That of one run is its id.
const AllRuns = "runs"

// Runs lists runs: all of a tenant's, or one workflow's.
type Runs struct {
	Frame
	Runs paging.Page[history.Summary]
	// Titles has the workflows to choose from, by name; nil on the page of one.
	Titles map[string]string
	// Backwards is set if the time filter ends before it begins.
	Backwards bool
}

func (r Runs) filters() []filter {
	query := r.URL.Query()
	workflows, statuses, triggers := []Option{}, []Option{{"", "Any status"}}, []Option{{"", "Any trigger"}}
	for name, title := range r.Titles {
		workflows = append(workflows, Option{name, title})
	}
	slices.SortFunc(workflows, func(a, b Option) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)), strings.Compare(a.Value, b.Value))
	})
	for _, status := range run.StatusNames() {
		statuses = append(statuses, Option{status, capital(status)})
	}
	for _, trigger := range run.Triggers {
		triggers = append(triggers, Option{string(trigger), triggerName(trigger)})
	}
	all := []filter{
		{"workflow", "Workflow", query.Get("workflow"), append([]Option{{"", "All workflows"}}, workflows...)},
		{"status", "Status", query.Get("status"), statuses}, {"trigger", "Trigger", query.Get("trigger"), triggers}, timeFilter("Started", query),
	}
	if r.Titles == nil {
		return all[1:]
	}
	return all
}

func (r Runs) isFiltered() bool {
	return slices.ContainsFunc(r.filters(), func(f filter) bool { return f.chosen != "" })
}

// failureLine is a run's error as a list shows it. The reason often follows a long address, and may be
// followed by a long reply, so it shortens each address first, and then the middle.
func failureLine(stop *run.Stop) string {
	const maxAddress, maxStart, maxEnd = 50, 220, 80
	words := strings.Fields(stop.String())
	for i, word := range words {
		if strings.Contains(word, "://") && !strings.ContainsAny(word, "{[") {
			words[i] = value.Shorten(word, maxAddress)
		}
	}
	line := strings.Join(words, " ")
	if len(line) <= maxStart+maxEnd {
		return line
	}
	_, end, _ := strings.Cut(line[len(line)-maxEnd:], " ")
	return strings.TrimSpace(value.Shorten(line, maxStart) + " " + end)
}

func triggerName(t run.Trigger) string {
	if t == run.TriggerMCP {
		return "MCP"
	}
	return capital(t)
}

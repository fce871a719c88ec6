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

var runsCrumb = Link{Label: "Workflow Runs", URL: runsURL}

// AllRuns is the topic of a page that follows all of a tenant's runs. The topic of a single run is its id.
const AllRuns = "runs"

// RunList lists all of a tenant's runs, or those of one workflow.
type RunList struct {
	Frame
	Runs paging.Page[history.Summary]
	// Titles has the titles of the workflows to filter by, by name. It is nil in the list of one workflow.
	Titles map[string]string
	// Backwards is set if the time filter ends before it begins.
	Backwards bool
}

func (r RunList) filters() []filter {
	statuses := []Option{{Label: "Any status"}}
	for _, status := range run.StatusNames() {
		statuses = append(statuses, Option{Value: status, Label: capitalize(status)})
	}
	triggers := []Option{{Label: "Any trigger"}}
	for _, t := range run.Triggers {
		triggers = append(triggers, Option{Value: string(t), Label: triggerName(t)})
	}

	var filters []filter
	if r.Titles != nil {
		filters = append(filters, newFilter(r.Frame, "workflow", "Workflow", r.workflowOptions()))
	}
	return append(filters,
		newFilter(r.Frame, "status", "Status", statuses),
		newFilter(r.Frame, "trigger", "Trigger", triggers),
		timeFilter(r.Frame, "Started"),
	)
}

// workflowOptions lists the workflows by title.
func (r RunList) workflowOptions() []Option {
	var options []Option
	for name, title := range r.Titles {
		options = append(options, Option{Value: name, Label: title})
	}
	slices.SortFunc(options, func(a, b Option) int {
		byTitle := strings.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label))
		return cmp.Or(byTitle, strings.Compare(a.Value, b.Value))
	})
	return slices.Insert(options, 0, Option{Label: "All workflows"})
}

func (r RunList) isFiltered() bool {
	return slices.ContainsFunc(r.filters(), func(f filter) bool { return f.chosen != "" })
}

// failureLine shortens a run's error for a list. The reason often follows a long address, and may be followed by a long
// reply. So it shortens each address first, and then cuts out the middle.
func failureLine(message string) string {
	const (
		maxAddress = 50
		maxStart   = 220
		maxEnd     = 80
	)
	words := strings.Fields(message)
	for i, word := range words {
		if strings.Contains(word, "://") && !strings.ContainsAny(word, "{[") {
			words[i] = value.Shorten(word, maxAddress)
		}
	}
	line := strings.Join(words, " ")
	if len(line) <= maxStart+maxEnd {
		return line
	}
	_, end, _ := strings.Cut(line[len(line)-maxEnd:], " ") // The end starts with a whole word.
	return strings.TrimSpace(value.Shorten(line, maxStart) + " " + end)
}

func triggerName(t run.Trigger) string { return capitalize(t.Label()) }

const noRunsHint = "Press Run on a workflow, or send its webhook a request, and the run appears here."

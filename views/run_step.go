package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

// detail is what an opened row loads.
type detail struct {
	ID, URL string
	// Stamp changes whenever there is more to know.
	Stamp string
	// Reveal opens the row.
	Reveal bool
}

func workURL(at run.VisitRef) string { return fmt.Sprintf("%s/steps/%d", RunURL(at.Run), at.Visit) }

// latest is the newest attempt at the step's own work.
func latest(w history.Work) history.Attempt {
	for _, a := range w.Attempts.Items {
		if a.Stage == run.Work {
			return a
		}
	}
	return history.Attempt{}
}

// shownOutput is the work's or, while it waits to try again, what its latest attempt got.
func shownOutput(w history.Work) value.JSON { return cmp.Or(w.Output, latest(w).Output) }

func notesNotice(w history.Work) *Notice {
	var notes []string
	for _, a := range w.Attempts.Items {
		notes = append(notes, a.Notes...)
	}
	if slices.Sort(notes); notes == nil {
		return nil
	}
	return &Notice{Tone: Warning, Text: "This is worth a look. A missing path is taken as empty.\n" + strings.Join(slices.Compact(notes), "\n")}
}

func hasTrouble(w history.Work) bool {
	return slices.ContainsFunc(w.Attempts.Items, func(a history.Attempt) bool { return a.Error != "" })
}

var stageNames = map[run.Stage]string{run.Plan: "Before it", run.Collect: "Child run", run.Check: "Until", run.Gather: "Its output"}

func attemptName(a history.Attempt) string {
	if a.Stage == run.Work {
		return "Attempt " + itoa(a.Ordinal)
	}
	return stageNames[a.Stage]
}

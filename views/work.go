package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/engine"
	"millrace/app/paging"
	"millrace/app/run"
	"millrace/app/value"
)

// PartsPerPage is how many items or rounds a step's row shows at a time.
const PartsPerPage = 20

// Parts is one page of a visit's items and rounds.
type Parts struct {
	Frame
	At   engine.Place
	Page paging.Page[engine.Part]
}

func (p Parts) onlyFailed() bool { return p.URL.Query().Has("failed") }

// inProgress keeps the page asking again for as long as something on it can change.
func (p Parts) inProgress() bool {
	return slices.ContainsFunc(p.Page.Items, func(part engine.Part) bool { return !part.Status.Ended() })
}

func workURL(at engine.Place) string { return fmt.Sprintf("%s/steps/%d", RunURL(at.Run), at.Visit) }

func (p Parts) workURL(part engine.Part) string {
	return fmt.Sprintf("%s?item=%d&round=%d", workURL(p.At), part.Item, part.Round)
}

// id changes with the part's status, so that an open row is loaded again.
func (p Parts) id(part engine.Part) string {
	return fmt.Sprintf("part-%d-%d-%d-%s", p.At.Visit, part.Item, part.Round, part.Status)
}

func partName(p engine.Part) string {
	switch {
	case p.Item == 0:
		return fmt.Sprintf("Round %d", p.Round)
	case p.Round == 0:
		return fmt.Sprintf("Item %d", p.Item-1)
	default:
		return fmt.Sprintf("Item %d, round %d", p.Item-1, p.Round)
	}
}

func partCaption(p engine.Part) string {
	attempts := ""
	if p.Attempts > 1 {
		attempts = Count(p.Attempts, "attempt")
	}
	return joinSome(p.Label, attempts, p.Reason, p.Error)
}

func joinSome(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// latest is the newest attempt at the step's own work, or else the newest of any stage.
func latest(w engine.Work) engine.Attempt {
	for _, a := range w.Attempts.Items {
		if a.Stage == run.Work {
			return a
		}
	}
	return engine.Attempt{}
}

// shownOutput is the work's or, while it waits to try again, what its latest attempt got.
func shownOutput(w engine.Work) value.JSON { return cmp.Or(w.Output, latest(w).Output) }

func notesNotice(w engine.Work) *Notice {
	var notes []string
	for _, a := range w.Attempts.Items {
		notes = append(notes, a.Notes...)
	}
	if slices.Sort(notes); notes == nil {
		return nil
	}
	return &Notice{Tone: Warning, Text: "These paths were missing, and were taken as empty:\n" + strings.Join(slices.Compact(notes), "\n")}
}

func hasTrouble(w engine.Work) bool {
	return slices.ContainsFunc(w.Attempts.Items, func(a engine.Attempt) bool { return a.Error != "" })
}

var stageNames = map[run.Stage]string{run.Plan: "Before it", run.Work: "Attempt", run.Collect: "Child run", run.Check: "Until", run.Gather: "Its output"}

package views

import (
	"fmt"
	"time"

	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// PartsPerPage is how many items or rounds a step's row shows at a time.
const PartsPerPage = 20

// Parts is one page of a visit's items and rounds.
type Parts struct {
	Frame
	At   run.VisitRef
	Step *workflow.Step
	Page paging.Page[history.Part]
	Now  time.Time
}

func (p Parts) onlyFailed() bool { return p.URL.Query().Has("failed") }

func (p Parts) title() string {
	noun := "items and rounds"
	if p.Step.Loop == nil {
		noun = "items"
	} else if p.Step.Foreach == nil {
		noun = "rounds"
	}
	if p.onlyFailed() {
		return "Failed " + noun
	}
	return capital(noun)
}

func (p Parts) id(part history.Part) string {
	return fmt.Sprintf("part-%d-%d-%d", p.At.Visit, part.Item, part.Round)
}

func (p Parts) work(part history.Part) detail {
	url := placeURL(run.VisitRef{Run: p.At.Run, Visit: p.At.Visit, Part: part.Part}, "")
	if p.Step.Type.UsesModel {
		url += "&quiet=1"
	}
	d := detail{ID: p.id(part) + "-work", URL: url, Stamp: fmt.Sprintf("%s-%d", part.Status, part.Attempts)}
	if p.Step.Type.StreamsOutput && !part.Status.Ended() {
		d.URL += "&command=1"
		return following(d, p.Now)
	}
	if p.Step.Type.ShowsRequest && part.Status == run.Running {
		return following(d, p.Now)
	}
	return d
}

func (p Parts) transcript(part history.Part) detail {
	return transcriptDetail(p.id(part), placeURL(run.VisitRef{Run: p.At.Run, Visit: p.At.Visit, Part: part.Part}, "/transcript"), part.Status, p.Now)
}

func partName(p history.Part) string {
	switch {
	case p.Item == 0:
		return fmt.Sprintf("Round %d", p.Round)
	case p.Round == 0:
		return fmt.Sprintf("Item %d", p.Item-1)
	default:
		return fmt.Sprintf("Item %d, round %d", p.Item-1, p.Round)
	}
}

// caption gives an item's value once, on the item, and a loop's attempts only on its rounds.
func (p Parts) caption(part history.Part) string {
	label, attempts := "", ""
	if part.Round == 0 || !part.Status.Ended() {
		label = part.Label
	}
	if part.Attempts > 1 && (part.Round > 0 || p.Step.Loop == nil) {
		attempts = Count(part.Attempts, "attempt")
	}
	if part.Noted {
		attempts = joinSome(attempts, "missing value")
	}
	answer := ""
	if part.Decision != nil && part.Status == run.Completed {
		answer = p.Step.Type.BranchLabel(run.Branch(part.Decision.Approved))
	}
	return joinSome(label, attempts, answer, deciders(part.Decision), part.Reason, part.Error)
}

package views

import (
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/run"
)

// Tone is the colour of a notice or a badge. Every run.Status is a tone too.
type Tone string

// The tones that are not statuses.
const (
	Good    Tone = "good"
	Warning Tone = "warning"
	Bad     Tone = "bad"
	Plain   Tone = "plain"
)

var toneIcons = map[Tone]string{
	Good:                "circle-check",
	Warning:             "triangle-alert",
	Bad:                 "circle-x",
	Plain:               "info",
	Tone(run.Queued):    "clock",
	Tone(run.Running):   "loader-circle",
	Tone(run.Waiting):   "clock",
	Tone(run.Completed): "circle-check",
	Tone(run.Failed):    "circle-x",
	Tone(run.Cancelled): "circle-slash",
	Tone(run.Skipped):   "skip-forward",
}

// Notice is a message in a coloured box. It is stored in sessions as JSON, so its fields keep their names.
type Notice struct {
	Tone     Tone
	Text     string
	Problems []problem.Problem
}

// Refusal returns the notice that shows an error and its problems.
func Refusal(e *problem.Error) *Notice {
	return &Notice{Tone: Bad, Text: e.Message, Problems: e.Problems}
}

// generalRefusal returns the notice for a refusal that no field shows, and otherwise nil.
func generalRefusal(refusal *problem.Error) *Notice {
	if refusal == nil || len(refusal.Problems) > 0 {
		return nil
	}
	return Refusal(refusal)
}

func (n *Notice) ariaRole() string {
	if n.Tone == Bad {
		return "alert"
	}
	return "status"
}

// hasError reports whether any of the problems is more than a warning.
func hasError(problems []problem.Problem) bool {
	return slices.ContainsFunc(problems, func(p problem.Problem) bool { return !p.Warning })
}

func problemTone(problems ...problem.Problem) Tone {
	if hasError(problems) {
		return Bad
	}
	return Warning
}

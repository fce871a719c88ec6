package views

import (
	"strings"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

// ScheduleIsOn tells someone who may not expect it that a schedule starts runs.
func ScheduleIsOn(s *workflow.Schedule) string {
	if s.Paused {
		return "Its schedule is paused."
	}
	return sentence("Its schedule is on, and starts runs by itself: " + s.Words())
}

// triggerNotice says what a model's change would set going; nil if nothing.
func (e Editor) triggerNotice() *Notice {
	var sentences []string
	for _, kind := range e.Draft.ProposedTriggers() {
		if schedule := e.Draft.Resource.Workflow.Triggers.Schedule; kind == "schedule" && schedule != nil {
			sentences = append(sentences, ScheduleIsOn(schedule))
		} else {
			sentences = append(sentences, "Its "+kind+" trigger is on.")
		}
	}
	if sentences == nil {
		return nil
	}
	return &Notice{Tone: Warning, Text: strings.Join(sentences, " ") + " That holds from when you save. You can turn it off under Settings."}
}

// Ask is the editor's panel in which a model is asked for a change.
type Ask struct {
	// NoModel says why none can be asked; "" if one can.
	NoModel string
	Typed   string
	Refusal *problem.Error
	// Diff is that of the draft's proposal.
	Diff format.Diff
}

func (e Editor) asking() bool { return e.Has("ask") && !e.Has("source") && e.stepID() == "" }

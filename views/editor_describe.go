package views

import (
	"cmp"
	"strings"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

// DescribePanel is the editor's panel in which a model is asked to write or change the draft.
type DescribePanel struct {
	// WhyNoModel says why no model can be asked, or is "" if one can.
	WhyNoModel string
	// Typed is the request that met the Refusal.
	Typed   string
	Refusal *problem.Error
	// Diff shows what the model's proposal has changed.
	Diff format.Diff
}

// isDescribing reports whether the Describe panel is shown. The other panels take its place.
func (e Editor) isDescribing() bool {
	return e.HasParam("ask") && !e.HasParam("source") && e.stepID() == ""
}

func (e Editor) toggleDescribeURL() string {
	return e.link("ask", ifElse(e.isDescribing(), "", "1"), "step", "", "source", "")
}

func describeExample(isEmpty bool) string {
	if isEmpty {
		return "When a customer writes in, sort the message by urgency, and ask a person before anything is refunded."
	}
	return "Ask a person before the last step."
}

// proposedTriggersNotice warns of the triggers that a model's proposal turns on. It returns nil if there are none.
func (e Editor) proposedTriggersNotice() *Notice {
	var sentences []string
	for _, kind := range e.Draft.ProposedTriggers() {
		summary := e.Draft.Resource.Workflow.Triggers.Summary(workflow.FindTriggerType(kind))
		sentences = append(sentences, cmp.Or(summary, "Its "+kind+" trigger is on."))
	}
	if sentences == nil {
		return nil
	}
	sentences = append(sentences, "That holds from when you save. You can turn it off under Settings.")
	return &Notice{Tone: Warning, Text: strings.Join(sentences, " ")}
}

const badProposalText = "The model could not get this right. " +
	"Correct what is left yourself, or undo it and ask in other words."

package views

import (
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// Decision is what was typed into an approval's form.
type Decision struct {
	// Typed has the text of each of the approval's fields, by name.
	Typed map[string]string
	Note  string
	// Next is the page to return to after the decision.
	Next    string
	Refusal *problem.Error
}

func (d Decision) field(a history.Approval, in workflow.Input) Field {
	f := inputField(in, typedOr(d.Typed, in, nil), d.Refusal)
	f.Scope = a.ID.String()
	return f
}

// approvalState is what a card says about its approval. While that is open, only the tone is set.
type approvalState struct {
	Tone   Tone
	Label  string
	Detail string
}

func approvalStateOf(a history.Approval) approvalState {
	switch {
	case a.Closed == nil:
		return approvalState{Tone: Tone(run.Waiting)}
	case a.TimedOut():
		return approvalState{Tone: Plain, Label: "Timed out", Detail: "Nobody decided in time"}
	case a.Answer == nil:
		return approvalState{Tone: Plain, Label: "Withdrawn", Detail: "The run no longer asks"}
	case a.Answer.Approved:
		return approvalState{Tone: Good, Label: "Approved", Detail: "by " + a.Answer.Actor}
	default:
		return approvalState{Tone: Bad, Label: "Refused", Detail: "by " + a.Answer.Actor}
	}
}

// whyCannotDecide says why the reader may not decide an approval, or returns "" if they may.
func whyCannotDecide(f Frame, a history.Approval) string {
	if err := a.MayDecide(f.Caller); err != nil {
		return err.Error()
	}
	return ""
}

package views

import (
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// Decision is what was typed into an approval's form. Next is the page that it came from.
type Decision struct {
	Typed      map[string]string
	Note, Next string
	Refusal    *problem.Error
}

func (d Decision) field(a history.Approval, in workflow.Input) Field {
	text, typed := d.Typed[in.Name]
	if !typed {
		text = InputText(in, nil)
	}
	f := inputField(in, text, d.Refusal)
	f.Scope = a.ID.String()
	return f
}

// approvalState is what a card says of its approval. Label and Detail are empty while that is open.
type approvalState struct {
	Tone          Tone
	Label, Detail string
}

func stateOf(a history.Approval) approvalState {
	switch {
	case a.Closed == nil:
		return approvalState{Tone: "waiting"}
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

// whyNoButtons is empty for someone who may decide.
func whyNoButtons(f Frame, a history.Approval) string {
	if err := a.MayDecide(f.Caller); err != nil {
		return err.Error()
	}
	return ""
}

package web

import (
	"net/http"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/engine"
	"millrace/views"
)

// decideApproval records a decision. The card's script is answered with the updated card, and a plain form with a page.
func decideApproval(q *request) error {
	choice := q.form("decision")
	if choice != "approve" && choice != "refuse" {
		return problem.New(problem.Invalid, "No decision was sent. Go back, and press Approve or Refuse.")
	}
	approval, err := q.History.Approval(q.ctx, q.caller.Tenant, q.id())
	if err != nil {
		return err
	}
	values, typed := q.inputs(approval.Inputs())
	form := views.Decision{Typed: typed, Note: q.form("note"), Next: q.form("next")}
	decision := engine.Decision{Approved: choice == "approve", Note: form.Note, Values: values}

	_, err = q.Engine.Decide(q.ctx, q.caller, approval.ID, decision)
	alreadyClosed := problem.Is(err, problem.Conflict)
	switch {
	case alreadyClosed && q.fromScript():
		return q.renderClosedApproval(form, err)
	case alreadyClosed:
		return q.redirect(views.RunURL(approval.RunID), unsavedDecisionNotice(q.Explain(err), decision))
	case problem.Is(err, problem.Invalid) && !q.fromScript():
		form.Refusal = q.Explain(err)
		return q.render(http.StatusBadRequest, views.DecisionPage(q.frame(), *approval, form))
	case err != nil:
		return err
	case q.fromScript():
		return q.renderClosedApproval(form, nil)
	default:
		return q.redirect(form.Next, nil)
	}
}

// renderClosedApproval answers with the approval's card. conflict is nil if this request's decision closed it.
func (q *request) renderClosedApproval(form views.Decision, conflict error) error {
	approval, err := q.History.Approval(q.ctx, q.caller.Tenant, q.id())
	if err != nil {
		return err
	}
	if approval.Closed == nil { // It has expired, but its timer has not fired yet.
		return conflict
	}
	status := http.StatusOK
	if conflict != nil {
		status = http.StatusConflict
	}
	return q.render(status, form.Card(q.fragmentFrame(), *approval))
}

// unsavedDecisionNotice repeats what was typed for a decision that came too late, so that it isn't lost.
func unsavedDecisionNotice(refusal *problem.Error, decision engine.Decision) *views.Notice {
	notice := views.Refusal(refusal)
	if decision.Note != "" {
		notice.Text += "\nYour note was not saved: " + value.Shorten(decision.Note, engine.MaxNote)
	}
	if decision.Values.Len() > 0 {
		values := value.Encode(decision.Values).Indented()
		notice.Text += "\nYour values were not saved: " + value.Shorten(values, engine.MaxNote)
	}
	return notice
}

package web

import (
	"net/http"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/engine"
	"millrace/views"
)

// decideApproval answers the card's script with the card as it then is, and a plain form with a page.
func decideApproval(q *request) error {
	decision := q.form("decision")
	if decision != "approve" && decision != "refuse" {
		return problem.New(problem.Invalid, "No decision was sent. Go back, and press Approve or Refuse.")
	}
	a, err := q.History.Approval(q.ctx, q.caller.Tenant, q.id())
	if err != nil {
		return err
	}
	values, typed := q.inputs(a.Inputs())
	form := views.Decision{Typed: typed, Note: q.form("note"), Next: q.form("next")}
	_, err = q.Engine.Decide(q.ctx, q.caller, a.ID, engine.Decision{Approved: decision == "approve", Note: form.Note, Values: values})
	isClosed := problem.Is(err, problem.Conflict)
	switch {
	case q.fromScript() && (err == nil || isClosed):
		return q.showDecidedCard(form, err)
	case err == nil:
		return q.redirect(form.Next, nil)
	case isClosed:
		return q.redirect(views.RunURL(a.RunID), unsavedNotice(q.Explain(err), form.Note, values))
	case problem.Is(err, problem.Invalid) && !q.fromScript():
		form.Refusal = q.Explain(err)
		return q.render(http.StatusBadRequest, views.DecisionPage(q.frame(), *a, form))
	default:
		return err
	}
}

// showDecidedCard is given the conflict if the approval had been closed before this decision came.
func (q *request) showDecidedCard(form views.Decision, conflict error) error {
	a, err := q.History.Approval(q.ctx, q.caller.Tenant, q.id())
	if err != nil {
		return err
	}
	if a.Closed == nil { // Its time is up, and its timer has yet to fire.
		return conflict
	}
	status := http.StatusOK
	if conflict != nil {
		status = http.StatusConflict
	}
	return q.render(status, form.Card(views.Frame{Caller: q.caller, URL: q.r.URL}, *a))
}

func unsavedNotice(refusal *problem.Error, note string, values *value.Object) *views.Notice {
	notice := views.Refusal(refusal)
	if note != "" {
		notice.Text += "\nYour note was not saved: " + value.Shorten(note, engine.MaxNote)
	}
	if values.Len() > 0 {
		notice.Text += "\nYour values were not saved: " + value.Shorten(value.Encode(values).Indented(), engine.MaxNote)
	}
	return notice
}

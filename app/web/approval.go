package web

import (
	"net/http"

	"github.com/google/uuid"

	"millrace/app/engine"
	"millrace/app/problem"
	"millrace/app/value"
	"millrace/views"
)

func decideApproval(q *request) error {
	decision, note := q.form("decision"), q.form("note")
	if decision != "approve" && decision != "refuse" {
		return problem.New(problem.Invalid, "No decision was sent. Go back, and press Approve or Refuse.")
	}
	a, err := q.Engine.Approval(q.ctx, q.caller.Tenant, q.id())
	if err != nil {
		return err
	}
	values, typed := q.inputs(a.Inputs())
	runID, err := q.Engine.Decide(q.ctx, q.caller, q.id(), decision == "approve", note, values)
	switch {
	case err == nil:
		return q.redirect(q.form("next"), nil)
	case runID == uuid.Nil || problem.Is(err, problem.Forbidden) || problem.Is(err, problem.Invalid) && q.fromScript():
		return err
	case problem.Is(err, problem.Invalid):
		form := views.Decision{Typed: typed, Note: note, Next: q.form("next"), Refusal: q.Explain(err)}
		return q.render(http.StatusBadRequest, views.DecisionPage(q.frame(), *a, form))
	}
	notice := views.Refusal(q.Explain(err))
	if note != "" {
		notice.Text += "\nYour note was not saved: " + value.Shorten(note, engine.MaxNote)
	}
	if values.Len() > 0 {
		notice.Text += "\nYour values were not saved: " + value.Shorten(value.Encode(values).Indented(), engine.MaxNote)
	}
	return q.redirect(views.RunURL(runID), notice)
}

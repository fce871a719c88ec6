package web

import (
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
	runID, err := q.Engine.Decide(q.ctx, q.caller, q.id(), decision == "approve", note)
	if err == nil {
		return q.redirect(q.form("next"), nil)
	}
	if runID == uuid.Nil || problem.Is(err, problem.Forbidden) {
		return err
	}
	notice := views.Refusal(q.Explain(err))
	if note != "" {
		notice.Text += "\nYour note was not saved: " + value.Shorten(note, engine.MaxNote)
	}
	return q.redirect(views.RunURL(runID), notice)
}

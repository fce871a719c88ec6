package web

import (
	"cmp"

	"millrace/app/core/problem"
	"millrace/views"
)

func retryRun(q *request) error {
	retryID, err := q.Engine.Retry(q.ctx, q.caller, q.id())
	if problem.Is(err, problem.NotFound) {
		return err
	}
	if err != nil {
		return q.redirect(views.RunURL(q.id()), views.Refusal(q.Explain(err)))
	}
	return q.redirect(views.RunURL(retryID), nil)
}

func cancelRun(q *request) error {
	force := cmp.Or(q.form("force"), q.query("force")) == "true"
	if err := q.Engine.Cancel(q.ctx, q.caller, q.id(), force); err != nil {
		return err
	}
	return q.redirect(views.RunURL(q.id()), nil)
}

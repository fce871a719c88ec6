package web

import (
	"cmp"

	"millrace/app/core/problem"
	"millrace/views"
)

func retryRun(q *request) error {
	id, err := q.Engine.Retry(q.ctx, q.caller, q.id())
	if problem.Is(err, problem.NotFound) {
		return err
	} else if err != nil {
		return q.redirect(views.RunURL(q.id()), views.Refusal(q.Explain(err)))
	}
	return q.redirect(views.RunURL(id), nil)
}

func cancelRun(q *request) error {
	if err := q.Engine.Cancel(q.ctx, q.caller, q.id(), cmp.Or(q.form("force"), q.query("force")) == "true"); err != nil {
		return err
	}
	return q.redirect(views.RunURL(q.id()), nil)
}

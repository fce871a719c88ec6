package web

import (
	"millrace/app/service/trigger"
	"millrace/views"
)

func pollNow(q *request) error {
	w, err := q.Triggers.PollNow(q.ctx, q.caller, q.param("name"), trigger.Verdict(q.form("passed")))
	return q.backTo(views.WorkflowURL(w.Name), err)
}

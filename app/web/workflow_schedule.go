package web

import (
	"cmp"

	"millrace/views"
)

const logLength = 20

func showSchedule(q *request) error {
	w, err := q.workflow()
	page := views.Schedule{Workflow: w}
	if err == nil && w.Definition.Triggers.Schedule != nil {
		var ticksErr error
		page.Schedule, err = q.Triggers.Schedule(q.ctx, w.Workflow)
		page.Ticks, ticksErr = q.Triggers.Ticks(q.ctx, w.Workflow, q.page(logLength))
		err = cmp.Or(err, ticksErr)
	}
	return q.showLive(page, err)
}

func pauseSchedule(q *request) error {
	_, err := q.Triggers.SetPaused(q.ctx, q.caller, q.param("name"), q.form("to") == "paused")
	return q.backTo(q.r.URL.Path, err)
}

func runSchedule(q *request) error {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil {
		return err
	}
	id, err := q.Triggers.RunNow(q.ctx, q.caller, w)
	if err != nil {
		return q.backTo(views.WorkflowURL(w.Name)+"/schedules", err)
	}
	return q.redirect(views.RunURL(id), nil)
}

package web

import "millrace/views"

const ticksPerPage = 20

func showSchedule(q *request) error {
	w, err := q.workflowPage()
	if err != nil {
		return err
	}
	page := views.Schedule{Workflow: w}
	if w.Definition.Triggers.Schedule() == nil {
		return q.renderLive(page)
	}
	page.Schedule, err = q.Triggers.Schedule(q.ctx, w.Workflow)
	if err != nil {
		return err
	}
	page.Ticks, err = q.Triggers.Ticks(q.ctx, w.Workflow, q.page(ticksPerPage))
	if err != nil {
		return err
	}
	return q.renderLive(page)
}

func setSchedulePaused(q *request) error {
	if _, err := q.Triggers.SetPaused(q.ctx, q.caller, q.param("name"), q.form("to") == "paused"); err != nil {
		return q.redirectRefusal(q.r.URL.Path, err)
	}
	return q.redirect(q.r.URL.Path, nil)
}

// runScheduleNow starts a run with the schedule's inputs.
func runScheduleNow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	id, err := q.Triggers.RunNow(q.ctx, q.caller, w)
	if err != nil {
		return q.redirectRefusal(views.WorkflowURL(w.Name)+"/schedules", err)
	}
	return q.redirect(views.RunURL(id), nil)
}

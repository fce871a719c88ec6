package web

import (
	"cmp"

	"millrace/app/service/trigger"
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

func pollNow(q *request) error {
	w, err := q.Triggers.PollNow(q.ctx, q.caller, q.param("name"), trigger.Verdict(q.form("passed")))
	return q.backTo(views.WorkflowURL(w.Name), err)
}

func showWebhook(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	return q.showLive(q.webhook(w, ""))
}

func (q *request) webhook(w views.Workflow, secret string) (views.Webhook, error) {
	deliveries, err := q.Triggers.Deliveries(q.ctx, w.Workflow, q.page(logLength))
	return views.Webhook{Workflow: w, Address: q.Triggers.Address(w.Workflow), Secret: secret, Deliveries: deliveries}, err
}

// rotateSecret answers with the page itself: a redirect would have to park the secret in the session.
func rotateSecret(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	// A reload sends the form again, and must not replace the secret that was just copied.
	if q.form("replaces") != w.SecretFingerprint() {
		return q.redirect(q.r.URL.Path, &views.Notice{Tone: views.Plain, Text: "The secret was left as it is, and can't be shown again. If you don't have it, rotate it."})
	}
	secret, err := q.Catalog.RotateSecret(q.ctx, q.caller, &w.Workflow)
	if err != nil {
		return err
	}
	page, _ := q.webhook(w, secret) // The secret must be shown, with or without the log.
	return q.showLive(page, nil)
}

package web

import "millrace/views"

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

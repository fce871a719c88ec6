package web

import "millrace/views"

const deliveriesPerPage = 20

func showWebhook(q *request) error {
	w, err := q.workflowPage()
	if err != nil {
		return err
	}
	page := views.Webhook{Workflow: w, Address: q.Triggers.Address(w.Workflow)}
	page.Deliveries, err = q.Triggers.Deliveries(q.ctx, w.Workflow, q.page(deliveriesPerPage))
	if err != nil {
		return err
	}
	return q.renderLive(page)
}

// rotateWebhookSecret answers with the page itself, since a redirect would have to store the secret in the session.
func rotateWebhookSecret(q *request) error {
	w, err := q.workflowPage()
	if err != nil {
		return err
	}
	// A reload sends the form again, and must not replace the secret that was just copied.
	if q.form("replaces") != w.SecretFingerprint() {
		text := "The secret was left as it is, and can't be shown again. If you don't have it, rotate it."
		return q.redirect(q.r.URL.Path, &views.Notice{Tone: views.Plain, Text: text})
	}
	newSecret, err := q.Catalog.RotateSecret(q.ctx, q.caller, &w.Workflow)
	if err != nil {
		return err
	}
	page := views.Webhook{Workflow: w, Address: q.Triggers.Address(w.Workflow), Secret: newSecret}
	// This is the only chance to show the secret, so the page is sent even if its deliveries can't be read.
	page.Deliveries, _ = q.Triggers.Deliveries(q.ctx, w.Workflow, q.page(deliveriesPerPage))
	return q.renderLive(page)
}

package web

import (
	"cmp"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/views"
)

const deliveriesPerPage = 20

func showWebhook(q *request) error {
	page, err := q.webhookPage()
	if err != nil {
		return err
	}
	return q.renderLive(page)
}

// webhookPage reads the Webhook tab. If the address has "draft", that describes the webhook of the caller's draft.
func (q *request) webhookPage() (views.Webhook, error) {
	w, err := q.workflowPage()
	if err != nil {
		return views.Webhook{}, err
	}
	page := views.Webhook{Workflow: w, Address: q.Triggers.Address(w.Workflow)}
	if q.query("draft") != "" && q.caller.Can(access.Write) {
		d, err := q.Catalog.Draft(q.ctx, q.caller, resource.KindWorkflow, w.Name)
		if err != nil {
			return views.Webhook{}, err
		}
		if d.Changed || d.Saved.Hash != d.Saved.Latest.Hash {
			page.Draft = d.Resource.Workflow
		}
	}
	page.Deliveries, err = q.Triggers.Deliveries(q.ctx, w.Workflow, q.page(deliveriesPerPage))
	return page, err
}

// setWebhookSecret stores the secret in the form or, if that has none, makes one. It then answers with the page itself,
// since a redirect would have to store the secret in the session.
func setWebhookSecret(q *request) error {
	page, err := q.webhookPage()
	if err != nil {
		return err
	}
	if q.form("replaces") == "" && q.r.PostForm.Has("secret") {
		return q.saveIssuedSecret(page)
	}
	// A reload sends the form again, and must not replace the secret that was just copied.
	if q.form("replaces") != page.SecretFingerprint() {
		text := "The secret was left as it is, and can't be shown again. If you don't have it, rotate it."
		return q.redirect(q.r.URL.RequestURI(), &views.Notice{Tone: views.Plain, Text: text})
	}
	page.Secret, err = q.Catalog.RotateSecret(q.ctx, q.caller, &page.Workflow.Workflow)
	if err != nil {
		return err
	}
	return q.renderLive(page)
}

func (q *request) saveIssuedSecret(page views.Webhook) error {
	w := page.Workflow.Workflow
	w.Definition = cmp.Or(page.Draft, w.Definition) // The secret has to suit the sender that the page is about.
	err := q.Catalog.SetWebhookSecret(q.ctx, q.caller, &w, q.form("secret"))
	if isRefusal(err) {
		refusal := q.Explain(err)
		page.SecretError = refusal.Message
		return q.render(statusOf(refusal), page.Page())
	}
	if err != nil {
		return err
	}
	return q.redirect(q.r.URL.RequestURI(), successNotice("The sender's secret is saved."))
}

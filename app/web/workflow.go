package web

import (
	"net/http"

	"github.com/a-h/templ"

	"millrace/app/engine"
	"millrace/app/format"
	"millrace/app/live"
	"millrace/views"
)

func (q *request) workflow() (views.Workflow, error) {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	return views.Workflow{Frame: q.frame(), Workflow: w}, err
}

func showWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, w.Overview())
}

// executions is the run list, drawn inside a workflow's page.
type executions struct {
	views.Runs
	workflow views.Workflow
}

func (e executions) Page() templ.Component { return e.workflow.Executions(e.Runs) }

func listExecutions(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	return q.showLive(live.RunsChanged(q.caller.Tenant.ID), func() (livePage, error) {
		runs, err := q.runs(engine.Filter{WorkflowID: &w.ID})
		return executions{runs, w}, err
	})
}

func showWebhook(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Webhook{Workflow: w, Address: q.Webhooks.Address(w.Workflow)}.Page())
}

// rotateSecret answers with the page itself: a redirect would have to park the secret in the session.
func rotateSecret(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	// A reload sends the form again, and must not replace the secret that was just copied.
	if q.form("replaces") != w.SecretStamp() {
		return q.redirect(q.r.URL.Path, &views.Notice{Tone: views.Plain, Text: "The secret was left as it is, and can't be shown again. If you don't have it, rotate it."})
	}
	secret, err := q.Catalog.RotateSecret(q.ctx, &w.Workflow)
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Webhook{Workflow: w, Address: q.Webhooks.Address(w.Workflow), Secret: secret}.Page())
}

func setEnabled(q *request) error {
	if _, err := q.Catalog.SetEnabled(q.ctx, q.caller.Tenant, q.param("name"), q.form("enabled") == "true"); err != nil {
		return err
	}
	return q.redirect(q.form("next"), nil)
}

func exportWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	file, err := w.Export(format.Format(q.query("format")))
	if err != nil {
		refusal := q.Explain(err)
		w.Notice = views.Refusal(refusal)
		return q.render(int(refusal.Code), w.Overview())
	}
	q.w.Header().Set("Content-Type", file.ContentType)
	q.w.Header().Set("Content-Disposition", file.Disposition())
	_, _ = q.w.Write(file.Data) // It fails only if the reader has gone.
	return nil
}

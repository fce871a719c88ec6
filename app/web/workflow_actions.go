package web

import (
	"millrace/app/core/format"
	"millrace/views"
)

func setState(q *request) (err error) {
	switch to := q.form("to"); to {
	case "archived", "restored":
		_, err = q.Catalog.SetArchived(q.ctx, q.caller, q.param("name"), to == "archived")
	default:
		_, err = q.Catalog.SetEnabled(q.ctx, q.caller, q.param("name"), to == "enabled")
	}
	return q.backTo(q.form("next"), err)
}

func resetMemory(q *request) error {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err == nil {
		err = q.Engine.ResetState(q.ctx, q.caller, w)
	}
	return q.backTo(views.WorkflowURL(w.Name), err)
}

func duplicateWorkflow(q *request) error {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil {
		return err
	}
	twin, err := q.Catalog.Duplicate(q.ctx, q.caller, w)
	if err != nil {
		return err
	}
	return q.redirect(views.WorkflowURL(twin.Name), &views.Notice{Tone: views.Good, Text: "This is the copy. Its triggers stay off until you enable it."})
}

func exportWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	file, err := q.Catalog.Export(q.ctx, w.Workflow, format.Format(q.query("format")))
	if err != nil {
		return q.backTo(views.WorkflowURL(w.Name), err)
	}
	return q.download(file)
}

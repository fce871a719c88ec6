package web

import (
	"millrace/app/core/format"
	"millrace/views"
)

// setWorkflowStatus enables, disables, archives or restores a workflow.
func setWorkflowStatus(q *request) error {
	var err error
	switch to := q.form("to"); to {
	case "archived", "restored":
		_, err = q.Catalog.SetArchived(q.ctx, q.caller, q.param("name"), to == "archived")
	default:
		_, err = q.Catalog.SetEnabled(q.ctx, q.caller, q.param("name"), to == "enabled")
	}
	if err != nil {
		return q.redirectRefusal(q.form("next"), err)
	}
	return q.redirect(q.form("next"), nil)
}

// resetState deletes the state that a workflow's runs have saved.
func resetState(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	if err := q.Engine.ResetState(q.ctx, q.caller, w); err != nil {
		return q.redirectRefusal(views.WorkflowURL(w.Name), err)
	}
	return q.redirect(views.WorkflowURL(w.Name), nil)
}

func duplicateWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	duplicate, err := q.Catalog.Duplicate(q.ctx, q.caller, w)
	if err != nil {
		return err
	}
	notice := successNotice("This is the copy. Its triggers stay off until you enable it.")
	return q.redirect(views.WorkflowURL(duplicate.Name), notice)
}

func exportWorkflow(q *request) error {
	w, err := q.workflowPage()
	if err != nil {
		return err
	}
	file, err := q.Catalog.Export(q.ctx, w.Workflow, format.Format(q.query("format")))
	if err != nil {
		return q.redirectRefusal(views.WorkflowURL(w.Name), err)
	}
	return q.download(file)
}

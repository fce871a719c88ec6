package web

import (
	"errors"

	"github.com/a-h/templ"

	"millrace/app/core/paging"
	"millrace/app/core/resource"
	"millrace/app/service/history"
	"millrace/views"
)

func listRuns(q *request) error {
	runs, err := q.runs(q.query("workflow"))
	if err == nil {
		runs.Frame = q.frame()
		runs.Titles, err = q.Catalog.Titles(q.ctx, q.caller.Tenant, resource.KindWorkflow)
	}
	return q.showLive(runs, err)
}

func (q *request) runs(workflow string) (runs views.Runs, err error) {
	query := history.Query{Workflow: workflow, Status: q.query("status"), Trigger: q.query("trigger"), Since: q.query("since"), Until: q.query("until")}
	runs.Runs, err = q.History.Find(q.ctx, q.caller.Tenant, query, q.page(50))
	if errors.Is(err, paging.ErrBackwards) {
		return views.Runs{Backwards: true}, nil
	}
	return runs, err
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
	runs, err := q.runs(w.Name)
	runs.Frame = w.Frame
	return q.showLive(executions{runs, w}, err)
}

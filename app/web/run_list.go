package web

import (
	"errors"
	"net/http"

	"millrace/app/core/paging"
	"millrace/app/core/resource"
	"millrace/app/service/history"
	"millrace/views"
)

const runsPerPage = 50

func listRuns(q *request) error {
	list, err := q.runList(q.query("workflow"))
	if err != nil {
		return err
	}
	list.Frame = q.frame()
	list.Titles, err = q.Catalog.Titles(q.ctx, q.caller.Tenant, resource.KindWorkflow)
	if err != nil {
		return err
	}
	return q.renderLive(list)
}

// listWorkflowRuns shows the Executions tab of a workflow.
func listWorkflowRuns(q *request) error {
	w, err := q.workflowPage()
	if err != nil {
		return err
	}
	list, err := q.runList(w.Name)
	if err != nil {
		return err
	}
	list.Frame = w.Frame
	if q.wantsLivePart() {
		return q.render(http.StatusOK, list.Live())
	}
	return q.render(http.StatusOK, w.Executions(list))
}

// runList reads one page of the runs that match the address's filters. An empty workflowName means all workflows.
func (q *request) runList(workflowName string) (views.RunList, error) {
	query := history.Query{
		Workflow: workflowName,
		Status:   q.query("status"),
		Trigger:  q.query("trigger"),
		Since:    q.query("since"),
		Until:    q.query("until"),
	}
	runs, err := q.History.Find(q.ctx, q.caller.Tenant, query, q.page(runsPerPage))
	if errors.Is(err, paging.ErrBackwards) {
		return views.RunList{Backwards: true}, nil
	}
	if err != nil {
		return views.RunList{}, err
	}
	return views.RunList{Runs: runs}, nil
}

package web

import (
	"cmp"
	"net/http"
	"slices"

	"millrace/app/core/resource"
	"millrace/app/service/history"
	"millrace/views"
)

func (q *request) workflow() (views.Workflow, error) {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil || q.wantsLivePart() {
		return views.Workflow{Frame: q.frame(), Workflow: w}, err
	}
	drafts, err := q.Catalog.Drafts(q.ctx, q.caller, resource.KindWorkflow)
	return views.Workflow{Frame: q.frame(), Workflow: w, HasDraft: slices.Contains(drafts, w.Name)}, err
}

func showWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	page := views.Overview{Workflow: w}
	var errs [4]error
	page.Memory, errs[3] = q.History.SavedState(q.ctx, q.caller.Tenant, w.ID)
	page.Runs, errs[0] = q.recent(history.Filter{WorkflowID: &w.ID})
	page.Chart, errs[1] = q.chart(&w.ID)
	if page.Chart.Workflow = w.Name; w.Definition.Triggers.Poll != nil {
		page.Poll, errs[2] = q.Triggers.Poll(q.ctx, w.Workflow)
	}
	return q.showLive(page, cmp.Or(errs[:]...))
}

func showGraph(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, w.Graph())
}

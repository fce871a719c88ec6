package web

import (
	"cmp"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/evaluation"
	"millrace/views"
)

func showEvaluation(q *request) (err error) {
	page := views.EvaluationResults{Frame: q.frame()}
	page.Evaluation, err = q.Catalog.Evaluation(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil {
		return err
	}
	// An evaluation may name a workflow that doesn't exist. The page then says so.
	tested, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, page.Workflow)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return err
	}
	page.Tested = tested.Entry
	if !q.wantsLivePart() {
		page.Gaps = evaluation.Gaps(page.Evaluation.Evaluation, tested.Definition)
	}
	page.Reports, err = q.Evaluations.Reports(q.ctx, q.caller.Tenant, page.Entry, q.page(views.ResultColumns))
	if err != nil {
		return err
	}

	if id := q.queryID("result"); id != uuid.Nil {
		page.Shown, err = q.Evaluations.Report(q.ctx, q.caller.Tenant, id, 0)
		if err != nil {
			return err
		}
	} else if len(page.Reports.Items) > 0 {
		page.Shown = page.Reports.Items[0]
	}
	return q.renderLive(page)
}

func startEvaluation(q *request) error {
	next := cmp.Or(q.form("next"), q.r.URL.Path)
	if _, err := q.Evaluations.Start(q.ctx, q.caller, q.param("name"), q.formInt("version")); err != nil {
		return q.redirectRefusal(next, err)
	}
	return q.redirect(next, nil)
}

func exportEvaluation(q *request) error {
	entry, err := q.Catalog.Get(q.ctx, q.caller.Tenant, resource.KindEvaluation, q.param("name"))
	if err != nil {
		return err
	}
	file, err := q.Catalog.ExportYAML(q.ctx, q.caller.Tenant, entry)
	if err != nil {
		return err
	}
	return q.download(file)
}

package web

import (
	"cmp"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/evaluation"
	"millrace/views"
)

func showResults(q *request) (err error) {
	page := views.Results{Frame: q.frame()}
	if page.Evaluation, err = q.Catalog.Evaluation(q.ctx, q.caller.Tenant, q.param("name")); err != nil {
		return err
	}
	tested, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, page.Workflow)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return err
	}
	page.Tested = tested.Entry
	if !q.wantsLivePart() {
		page.Gaps = evaluation.Gaps(page.Evaluation.Evaluation, tested.Definition)
	}
	if page.Reports, err = q.Evaluations.Reports(q.ctx, q.caller.Tenant, page.Entry, q.page(views.ResultColumns)); len(page.Reports.Items) > 0 {
		page.Shown = page.Reports.Items[0]
	}
	if id, absent := uuid.Parse(q.query("result")); absent == nil && err == nil {
		page.Shown, err = q.Evaluations.Report(q.ctx, q.caller.Tenant, id, 0)
	}
	return q.showLive(page, err)
}

func evaluate(q *request) error {
	_, err := q.Evaluations.Start(q.ctx, q.caller, q.param("name"), q.formNumber("version"))
	return q.backTo(cmp.Or(q.form("next"), q.r.URL.Path), err)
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

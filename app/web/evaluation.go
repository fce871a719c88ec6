package web

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/evaluation"
	"millrace/app/service/history"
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

func (q *request) formNumber(name string) int {
	n, _ := strconv.ParseInt(q.form(name), 10, 32) // Absent is 0.
	return int(n)
}

func evaluate(q *request) error {
	_, err := q.Evaluations.Start(q.ctx, q.caller, q.param("name"), q.formNumber("version"))
	return q.backTo(cmp.Or(q.form("next"), q.r.URL.Path), err)
}

func (q *request) caseForm() (form views.CaseForm, err error) {
	form.Frame = q.frame()
	if form.Run, err = q.History.Run(q.ctx, q.caller.Tenant, q.id(), history.Brief); err != nil {
		return form, err
	}
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, form.Run.Workflow)
	if err == nil {
		form.Evaluations, err = q.Evaluations.Of(q.ctx, w)
	}
	return form, err
}

func showCaseForm(q *request) error {
	form, err := q.caseForm()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, form.Page())
}

func saveCase(q *request) error {
	form, err := q.caseForm()
	if err != nil {
		return err
	}
	form.Name, form.Chosen = q.form("name"), q.form("evaluation")
	saved, err := q.Evaluations.Capture(q.ctx, q.caller, q.id(), form.Chosen, form.Name)
	if isRefusal(err) {
		form.Notice = views.Refusal(q.Explain(err))
		return q.render(int(q.Explain(err).Code), form.Page())
	} else if err != nil {
		return err
	}
	return q.redirect(views.KindOf(resource.KindEvaluation).URL(saved.Entries[0].Name), savedNotice("The run is a case now.", saved))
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

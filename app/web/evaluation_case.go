package web

import (
	"net/http"

	"millrace/app/core/resource"
	"millrace/app/service/history"
	"millrace/views"
)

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

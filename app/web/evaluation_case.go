package web

import (
	"net/http"

	"millrace/app/core/resource"
	"millrace/app/service/history"
	"millrace/views"
)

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
	form.Name = q.form("name")
	form.Chosen = q.form("evaluation")
	saved, err := q.Evaluations.Capture(q.ctx, q.caller, q.id(), form.Chosen, form.Name)
	if isRefusal(err) {
		refusal := q.Explain(err)
		form.Notice = views.Refusal(refusal)
		return q.render(statusOf(refusal), form.Page())
	}
	if err != nil {
		return err
	}
	evaluationURL := views.KindOf(resource.KindEvaluation).URL(saved.Entries[0].Name)
	return q.redirect(evaluationURL, savedNotice("The run is a case now.", saved))
}

// caseForm reads the run that is to become a case, and the evaluations that it could be added to.
func (q *request) caseForm() (views.CaseForm, error) {
	frame := q.frame()
	r, err := q.History.Run(q.ctx, q.caller.Tenant, q.id(), history.Brief)
	if err != nil {
		return views.CaseForm{}, err
	}
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, r.Workflow)
	if err != nil {
		return views.CaseForm{}, err
	}
	evaluations, err := q.Evaluations.ForWorkflow(q.ctx, w)
	if err != nil {
		return views.CaseForm{}, err
	}
	return views.CaseForm{Frame: frame, Run: r, Evaluations: evaluations}, nil
}

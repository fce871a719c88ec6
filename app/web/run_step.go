package web

import (
	"net/http"
	"strconv"
	"time"

	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/views"
)

func (q *request) place() (run.VisitRef, error) {
	visit, err := strconv.Atoi(q.param("visit"))
	if err != nil {
		err = problem.New(problem.NotFound, "A step's address has the number of its visit.")
	}
	return run.VisitRef{Run: q.id(), Visit: visit, Part: run.Part{Item: q.number("item"), Round: q.number("round")}}, err
}

func showWork(q *request) error {
	at, err := q.place()
	if err != nil {
		return err
	}
	work, err := q.History.Work(q.ctx, q.caller.Tenant, at, q.page(10))
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Work(views.Frame{URL: q.r.URL}, work))
}

func listParts(q *request) error {
	at, err := q.place()
	if err != nil {
		return err
	}
	r, err := q.History.Run(q.ctx, q.caller.Tenant, at.Run, history.Detail{Visits: 1, UpTo: at.Visit})
	if err != nil {
		return err
	}
	if len(r.Visits) == 0 {
		return problem.New(problem.NotFound, "The run has not begun a step.")
	}
	step := r.Definition.Step(r.Visits[0].Step)
	query := history.PartsQuery{OnlyFailed: q.query("failed") != "", Decisions: step.Type == workflow.Approval}
	parts, err := q.History.Parts(q.ctx, q.caller.Tenant, at, query, q.page(views.PartsPerPage))
	if err != nil {
		return err
	}
	list := views.Parts{Frame: views.Frame{URL: q.r.URL}, At: at, Step: step, Page: parts, Now: time.Now()}
	return q.render(http.StatusOK, list.List())
}

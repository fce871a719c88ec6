package web

import (
	"net/http"
	"strconv"
	"time"

	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/service/history"
	"millrace/views"
)

const attemptsPerPage = 10

// visitRef reads the visit that the address names, and its item and round if it has them.
func (q *request) visitRef() (run.VisitRef, error) {
	visit, err := strconv.Atoi(q.param("visit"))
	if err != nil {
		return run.VisitRef{}, problem.New(problem.NotFound, "A step's address has the number of its visit.")
	}
	part := run.Part{Item: q.queryInt("item"), Round: q.queryInt("round")}
	return run.VisitRef{Run: q.id(), Visit: visit, Part: part}, nil
}

// showStepDetail answers with the content of an opened row of the timeline.
func showStepDetail(q *request) error {
	at, err := q.visitRef()
	if err != nil {
		return err
	}
	work, err := q.History.Work(q.ctx, q.caller.Tenant, at, q.page(attemptsPerPage))
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.StepDetail{Frame: q.fragmentFrame(), Work: work}.Section())
}

// listParts answers with one page of the items or rounds of a step that repeats.
func listParts(q *request) error {
	at, err := q.visitRef()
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
	s := r.Definition.Step(r.Visits[0].Step)
	query := history.PartsQuery{OnlyFailed: q.query("failed") != "", Decisions: s.Type.WaitsForDecision}
	parts, err := q.History.Parts(q.ctx, q.caller.Tenant, at, query, q.page(views.PartsPerPage))
	if err != nil {
		return err
	}
	list := views.Parts{Frame: q.fragmentFrame(), At: at, Step: s, Page: parts, Now: time.Now()}
	return q.render(http.StatusOK, list.List())
}

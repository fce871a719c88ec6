package web

import (
	"io"
	"net/http"
	"strconv"
	"time"

	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/views"
)

func (q *request) number(name string) int {
	n, _ := strconv.Atoi(q.query(name)) // Absent is 0, which is what each of these defaults to.
	return n
}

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

func showTranscript(q *request) (err error) {
	t := views.Transcript{Frame: views.Frame{URL: q.r.URL}}
	if t.At, err = q.place(); err != nil {
		return err
	}
	if t.Transcript, err = q.History.Transcript(q.ctx, q.caller.Tenant, t.At, q.page(views.TranscriptLength)); err != nil {
		return err
	}
	return q.render(http.StatusOK, t.Section())
}

func showEntry(q *request) error {
	at, err := q.place()
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(q.param("number")) // No entry has the number 0.
	text, err := q.History.EntryText(q.ctx, q.caller.Tenant, at, number)
	if err == nil {
		q.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(q.w, text) // It fails only if the reader has gone.
	}
	return err
}

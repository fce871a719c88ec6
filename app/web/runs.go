package web

import (
	"net/http"
	"strconv"
	"time"

	"millrace/app/engine"
	"millrace/app/live"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/run"
	"millrace/views"
)

func listRuns(q *request) error {
	return q.showLive(live.RunsChanged(q.caller.Tenant.ID), func() (livePage, error) {
		return q.runs(engine.Filter{Status: run.Status(q.query("status"))})
	})
}

func (q *request) runs(filter engine.Filter) (views.Runs, error) {
	runs, err := q.Engine.Runs(q.ctx, q.caller.Tenant, filter, q.page(50))
	return views.Runs{Frame: q.frame(), Status: string(filter.Status), Runs: runs}, err
}

func showRun(q *request) error {
	return q.showLive(live.RunChanged(q.id()), func() (livePage, error) { return q.run() })
}

func (q *request) run() (page views.Run, err error) {
	id, tenant := q.id(), q.caller.Tenant
	page = views.Run{Frame: q.frame(), Tab: q.query("tab"), Now: time.Now()}
	page.Upto, _ = strconv.Atoi(q.query("upto"))
	detail := engine.Detail{Ends: page.Tab == views.InputTab || page.Tab == views.ResultTab}
	if page.Run, err = q.Engine.Run(q.ctx, tenant, id, detail); err != nil {
		return page, err
	}
	if page.Noted, err = q.Engine.NotedVisits(q.ctx, tenant, id); err != nil {
		return page, err
	}
	approvals, err := q.Engine.Approvals(q.ctx, tenant, &id, paging.Request{})
	page.Approvals = approvals.Items
	return page, err
}

func showVisit(q *request) error {
	number, err := strconv.Atoi(q.param("visit"))
	if err != nil {
		return problem.New(problem.NotFound, "A step's address ends in the number of its visit.")
	}
	visit, err := q.Engine.Visit(q.ctx, q.caller.Tenant, q.id(), number, paging.Request{})
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.VisitDetail(visit))
}

func cancelRun(q *request) error {
	if err := q.Engine.Cancel(q.ctx, q.caller, q.id(), q.form("force") == "true"); err != nil {
		return err
	}
	return q.redirect(views.RunURL(q.id()), nil)
}

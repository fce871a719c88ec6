package web

import (
	"time"

	"millrace/app/engine"
	"millrace/app/live"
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
	detail := engine.Detail{Ends: page.Tab == views.InputTab || page.Tab == views.ResultTab, Visits: views.TimelineLength, Upto: q.number("upto")}
	if page.Run, err = q.Engine.Run(q.ctx, tenant, id, detail); err != nil {
		return page, err
	}
	if page.Noted, err = q.Engine.NotedVisits(q.ctx, tenant, id); err != nil {
		return page, err
	}
	if page.CanRetry() {
		if page.RetriedAs, err = q.Engine.RetriedAs(q.ctx, tenant, page.Summary); err != nil {
			return page, err
		}
	}
	page.Approvals, err = q.Engine.Approvals(q.ctx, tenant, &id, q.page(10))
	return page, err
}

func retryRun(q *request) error {
	id, err := q.Engine.Retry(q.ctx, q.caller, q.id())
	if problem.Is(err, problem.NotFound) {
		return err
	} else if err != nil {
		return q.redirect(views.RunURL(q.id()), views.Refusal(q.Explain(err)))
	}
	return q.redirect(views.RunURL(id), nil)
}

func cancelRun(q *request) error {
	if err := q.Engine.Cancel(q.ctx, q.caller, q.id(), q.form("force") == "true"); err != nil {
		return err
	}
	return q.redirect(views.RunURL(q.id()), nil)
}

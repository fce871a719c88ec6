package web

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"millrace/app/engine"
	"millrace/app/paging"
	"millrace/app/run"
	"millrace/views"
)

const (
	recentRuns    = 5
	recentFailure = 7 * 24 * time.Hour
)

func showHome(q *request) error {
	home, tenant := views.Home{Frame: q.frame()}, q.caller.Tenant
	var errs [5]error
	home.Approvals, errs[0] = q.Engine.Approvals(q.ctx, tenant, nil, q.page(20))
	home.Failures, errs[1] = q.recent(engine.Filter{Status: run.Failed, Period: paging.Period{Since: time.Now().Add(-recentFailure)}})
	home.Runs, errs[2] = q.recent(engine.Filter{})
	home.Chart, errs[3] = q.chart(nil)
	home.Submissions, errs[4] = q.Catalog.Submissions(q.ctx, tenant)
	return q.showLive(home, cmp.Or(errs[:]...))
}

func (q *request) recent(filter engine.Filter) ([]engine.Summary, error) {
	filter.NoTests = true
	page, err := q.Engine.Runs(q.ctx, q.caller.Tenant, filter, paging.Request{Limit: recentRuns})
	return page.Items, err
}

func (q *request) chart(workflowID *uuid.UUID) (c views.Chart, err error) {
	c.Period = views.PeriodNamed(q.query("period"))
	c.Tallies, err = q.Engine.Outcomes(q.ctx, q.caller.Tenant, workflowID, c.Period.Bars, c.Period.Hours)
	return c, err
}

func runExample(q *request) error {
	w, err := q.Catalog.Example(q.ctx, q.caller)
	if err != nil {
		return err
	}
	id, err := q.Engine.LaunchByHand(q.ctx, q.caller, w, nil, "")
	if err != nil {
		return q.backTo(views.WorkflowURL(w.Name), err)
	}
	return q.redirect(views.RunURL(id), nil)
}

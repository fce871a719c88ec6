package web

import (
	"time"

	"github.com/google/uuid"

	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/service/history"
	"millrace/views"
)

const (
	recentRuns    = 5
	recentFailure = 7 * 24 * time.Hour
)

func showHome(q *request) (err error) {
	home := views.Home{Frame: q.frame()}
	home.Approvals, err = q.History.Inbox(q.ctx, q.caller, q.page(views.HomeApprovals))
	if err != nil {
		return err
	}
	home.Submissions, err = q.Catalog.Submissions(q.ctx, q.caller.Tenant)
	if err != nil {
		return err
	}
	home.Rejections, err = q.Catalog.Rejections(q.ctx, q.caller)
	if err != nil {
		return err
	}
	home.Failures, err = q.recent(history.Filter{Status: run.Failed, Period: paging.Period{Since: time.Now().Add(-recentFailure)}})
	if err != nil {
		return err
	}
	home.Runs, err = q.recent(history.Filter{})
	if err != nil {
		return err
	}
	home.Chart, err = q.chart(nil)
	return q.showLive(home, err)
}

func (q *request) recent(filter history.Filter) ([]history.Summary, error) {
	filter.NoTests = true
	page, err := q.History.Runs(q.ctx, q.caller.Tenant, filter, paging.Request{Limit: recentRuns})
	return page.Items, err
}

func (q *request) chart(workflowID *uuid.UUID) (c views.Chart, err error) {
	c.Period = views.PeriodNamed(q.query("period"))
	c.Tallies, err = q.History.Outcomes(q.ctx, q.caller.Tenant, workflowID, c.Period.Bars, c.Period.Hours)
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

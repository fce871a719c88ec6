package web

import (
	"millrace/app/engine"
	"millrace/app/live"
	"millrace/app/paging"
	"millrace/views"
)

func showHome(q *request) error {
	return q.showLive(live.RunsChanged(q.caller.Tenant.ID), func() (livePage, error) {
		approvals, err := q.Engine.Approvals(q.ctx, q.caller.Tenant, nil, q.page(20))
		if err != nil {
			return nil, err
		}
		recent, err := q.Engine.Runs(q.ctx, q.caller.Tenant, engine.Filter{}, paging.Request{Limit: 8})
		return views.Home{Frame: q.frame(), Approvals: approvals, Runs: recent.Items}, err
	})
}

func runExample(q *request) error {
	w, err := q.Catalog.Example(q.ctx, q.caller)
	if err != nil {
		return err
	}
	id, err := q.Engine.LaunchByHand(q.ctx, q.caller, w, nil, "")
	if err != nil {
		return err
	}
	return q.redirect(views.RunURL(id), nil)
}

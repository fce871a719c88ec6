package web

import (
	"cmp"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/service/history"
	"millrace/views"
)

func showRun(q *request) error {
	page, err := q.run(views.Run{Frame: q.frame(), Tab: q.query("tab")}, q.id())
	if problem.Is(err, problem.NotFound) {
		// A link to a run may come from anywhere, such as a notice that the run sent.
		for _, tenant := range q.caller.Tenants {
			own, err := q.History.Existing(q.ctx, tenant, []uuid.UUID{q.id()})
			if err != nil {
				return err
			}
			if own != nil && tenant != q.caller.Tenant {
				return q.render(http.StatusNotFound, views.Elsewhere(page.Frame, tenant))
			}
		}
	}
	return q.showLive(page, err)
}

// run fills a page with a run.
func (q *request) run(page views.Run, id uuid.UUID) (_ views.Run, err error) {
	tenant, ends := q.caller.Tenant, page.Tab == views.InputTab || page.Tab == views.ResultTab
	detail := history.Detail{InputsAndResult: ends, Progress: !ends && page.Tab != views.WorkspaceTab, Visits: views.TimelineLength, UpTo: q.number("upto")}
	if page.RunView, err = q.History.View(q.ctx, q.caller, id, detail); err != nil {
		return page, err
	}
	var errs [8]error
	if ends {
		page.State, errs[6] = q.History.StateAtStart(q.ctx, tenant, id)
		page.Saved, errs[7] = q.History.StateToSave(q.ctx, tenant, page.Run)
	}
	page.Noted, errs[0] = q.History.NotedVisits(q.ctx, tenant, id)
	page.Approvals, errs[1] = q.History.Approvals(q.ctx, tenant, &id, q.page(10))
	if page.Now = time.Now(); page.CanRetry() {
		page.RetriedAs, errs[2] = q.History.RetriedAs(q.ctx, tenant, page.Summary)
	}
	if page.HasWorkspace() {
		page.Workspace, errs[4] = q.History.Workspace(q.ctx, tenant, page.Run, page.Tab == views.WorkspaceTab)
	}
	return page, cmp.Or(errs[:]...)
}

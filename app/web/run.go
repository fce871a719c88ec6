package web

import (
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/service/history"
	"millrace/views"
)

const approvalsPerRunPage = 10

func showRun(q *request) error {
	page := views.Run{Frame: q.frame(), Tab: q.query("tab")}
	err := q.loadRun(&page, q.id())
	if problem.Is(err, problem.NotFound) {
		return q.offerTenantSwitch(page.Frame, err)
	}
	if err != nil {
		return err
	}
	return q.renderLive(page)
}

// offerTenantSwitch looks for a run in the caller's other tenants, since a link to a run may come from anywhere, such
// as a message that the run sent. If none of them has the run, it returns notFound.
func (q *request) offerTenantSwitch(frame views.Frame, notFound error) error {
	for _, tenant := range q.caller.Tenants {
		if tenant == q.caller.Tenant {
			continue
		}
		found, err := q.History.Existing(q.ctx, tenant, []uuid.UUID{q.id()})
		if err != nil {
			return err
		}
		if len(found) > 0 {
			return q.render(http.StatusNotFound, views.OtherTenantPage(frame, tenant))
		}
	}
	return notFound
}

// loadRun fills a page with a run. It reads only what the page's tab shows.
func (q *request) loadRun(page *views.Run, id uuid.UUID) (err error) {
	tenant := q.caller.Tenant
	showsData := page.Tab == views.InputTab || page.Tab == views.ResultTab
	showsWorkspace := page.Tab == views.WorkspaceTab
	page.RunView, err = q.History.View(q.ctx, q.caller, id, history.Detail{
		InputsAndResult: showsData,
		Progress:        !showsData && !showsWorkspace,
		Visits:          views.TimelineLength,
		UpTo:            q.queryInt("upto"),
	})
	if err != nil {
		return err
	}
	if showsData {
		page.StateAtStart, err = q.History.StateAtStart(q.ctx, tenant, id)
		if err != nil {
			return err
		}
		page.StateToSave, err = q.History.StateToSave(q.ctx, tenant, page.Run)
		if err != nil {
			return err
		}
	}
	page.NotedVisits, err = q.History.VisitsWithMissingPaths(q.ctx, tenant, id)
	if err != nil {
		return err
	}
	page.Approvals, err = q.History.Approvals(q.ctx, tenant, &id, q.page(approvalsPerRunPage))
	if err != nil {
		return err
	}
	if page.CanRetry() {
		page.RetriedAs, err = q.History.RetriedAs(q.ctx, tenant, page.Summary)
		if err != nil {
			return err
		}
	}
	if page.HasWorkspace() {
		page.Workspace, err = q.History.Workspace(q.ctx, tenant, page.Run, showsWorkspace)
		if err != nil {
			return err
		}
	}
	page.Now = time.Now()
	return nil
}

package web

import (
	"fmt"
	"net/http"
	"strconv"

	"millrace/app/resource"
	"millrace/views"
)

func (q *request) version() int {
	number, _ := strconv.Atoi(q.param("version")) // There is no version 0, so the answer is a plain 404.
	return number
}

func showVersion(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	past, err := q.Catalog.Past(q.ctx, q.caller.Tenant, w.Entry, q.version())
	if err != nil {
		return err
	}
	page := views.History{Workflow: w, Shown: past.Revision, From: past.Number - 1}
	if q.query("from") != "" {
		page.From = q.number("from")
	}
	if page.Diff, err = q.Catalog.Diff(q.ctx, q.caller.Tenant, w.Entry, page.From, past.Number); err != nil {
		return err
	}
	if page.Versions, err = q.Catalog.History(q.ctx, q.caller.Tenant, w.Entry, q.page(20)); err != nil {
		return err
	}
	return q.render(http.StatusOK, page.Page())
}

func rollBack(q *request) error {
	entry, err := q.Catalog.Get(q.ctx, q.caller.Tenant, resource.KindWorkflow, q.param("name"))
	if err != nil {
		return err
	}
	saved, err := q.Catalog.RollBack(q.ctx, q.caller, entry, q.version())
	if err != nil {
		return q.backTo(q.r.URL.Path, err)
	}
	return q.redirect(views.WorkflowURL(entry.Name), savedNotice(fmt.Sprintf("Version %d is back, as version %d.", q.version(), saved.Entries[0].Version), saved))
}

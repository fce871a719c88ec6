package web

import (
	"errors"
	"net/http"

	"millrace/app/core/paging"
	"millrace/app/service/audit"
	"millrace/views"
)

func (q *request) auditQuery() audit.Query {
	return audit.Query{Action: q.query("action"), Actor: q.query("actor"), Text: q.query("q"), Since: q.query("since"), Until: q.query("until")}
}

func showAudit(q *request) error {
	lines, err := q.Audit.List(q.ctx, q.caller.Tenant, q.auditQuery(), q.page(50))
	page := views.Audit{Settings: views.Settings{Frame: q.frame()}, Lines: lines, Backwards: errors.Is(err, paging.ErrBackwards)}
	if page.Backwards {
		err = nil
	}
	return q.showLive(page, err)
}

func exportAudit(q *request) error {
	write, err := q.Audit.Export(q.ctx, q.caller.Tenant, q.auditQuery())
	if err != nil {
		return err
	}
	q.w.Header().Set("Content-Type", audit.CSVType)
	q.w.Header().Set("Content-Disposition", audit.CSVDisposition)
	if write(q.w) != nil {
		panic(http.ErrAbortHandler) // A file that ended quietly would pass for the whole log.
	}
	return nil
}

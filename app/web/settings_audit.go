package web

import (
	"errors"
	"net/http"

	"millrace/app/core/paging"
	"millrace/app/service/audit"
	"millrace/views"
)

const auditLinesPerPage = 50

func showAudit(q *request) error {
	page := views.Audit{Settings: views.Settings{Frame: q.frame()}}
	lines, err := q.Audit.List(q.ctx, q.caller.Tenant, q.auditQuery(), q.page(auditLinesPerPage))
	if errors.Is(err, paging.ErrBackwards) {
		page.Backwards = true
		return q.renderLive(page)
	}
	if err != nil {
		return err
	}
	page.Lines = lines
	return q.renderLive(page)
}

func exportAudit(q *request) error {
	writeCSV, err := q.Audit.Export(q.ctx, q.caller.Tenant, q.auditQuery())
	if err != nil {
		return err
	}
	q.w.Header().Set("Content-Type", audit.CSVType)
	q.w.Header().Set("Content-Disposition", audit.CSVDisposition)
	if err := writeCSV(q.w); err != nil {
		panic(http.ErrAbortHandler) // Break the connection, or the truncated file would pass for the whole log.
	}
	return nil
}

func (q *request) auditQuery() audit.Query {
	return audit.Query{
		Action: q.query("action"),
		Actor:  q.query("actor"),
		Text:   q.query("q"),
		Since:  q.query("since"),
		Until:  q.query("until"),
	}
}

package web

import (
	"net/http"

	"github.com/google/uuid"

	"millrace/views"
)

// maxRows bounds how many runs, and how many approvals, one request may ask for.
const maxRows = 100

// showRows draws the runs and approvals that a live list goes on showing, although they have left its page.
func showRows(q *request) error {
	runs, err := q.History.Summaries(q.ctx, q.caller.Tenant, q.ids("run"))
	if err != nil {
		return err
	}
	approvals, err := q.History.ApprovalsByID(q.ctx, q.caller.Tenant, q.ids("approval"))
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Rows(views.Frame{Caller: q.caller, URL: q.r.URL}, runs, approvals))
}

// ids reads a parameter that may be repeated. Nothing has a malformed id, so those are left out.
func (q *request) ids(name string) []uuid.UUID {
	var ids []uuid.UUID
	for _, text := range q.r.URL.Query()[name] {
		id, err := uuid.Parse(text)
		if err == nil && len(ids) < maxRows {
			ids = append(ids, id)
		}
	}
	return ids
}

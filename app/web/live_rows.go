package web

import (
	"net/http"

	"github.com/google/uuid"

	"millrace/views"
)

// maxRows bounds how many runs, and how many approvals, one request may ask for.
const maxRows = 100

// showRows renders runs and approvals by id. A live list uses it to update the rows that it keeps in place after they
// have stopped matching its page.
func showRows(q *request) error {
	runs, err := q.History.Summaries(q.ctx, q.caller.Tenant, q.rowIDs("run"))
	if err != nil {
		return err
	}
	approvals, err := q.History.ApprovalsByID(q.ctx, q.caller.Tenant, q.rowIDs("approval"))
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Rows(q.fragmentFrame(), runs, approvals))
}

// rowIDs reads up to maxRows ids from a repeated parameter.
func (q *request) rowIDs(name string) []uuid.UUID {
	ids := parseIDs(q.r.URL.Query()[name])
	return ids[:min(len(ids), maxRows)]
}

package web

import (
	"strconv"

	"millrace/app/core/problem"
	"millrace/views"
)

func switchTenant(q *request) error {
	tenantID, _ := strconv.ParseInt(q.form("to"), 10, 64) // A malformed id reads as 0, which no tenant has.
	return q.enterTenant(tenantID, q.form("next"), nil)
}

// enterTenant makes a tenant the session's default, and redirects to next. The session keeps its token, so that the
// requests which other tabs have in flight stay valid.
func (q *request) enterTenant(tenantID int64, next string, notice *views.Notice) error {
	session := q.session(q.ctx)
	session.Tenant = tenantID
	caller, err := q.Accounts.BySession(q.ctx, session)
	if err != nil {
		return err
	}
	if caller.Tenant.ID != tenantID {
		return problem.New(problem.NotFound, "You belong to no such tenant. Ask one of its admins for an invitation.")
	}
	if err := q.putInSession(personKey, session); err != nil {
		return err
	}
	q.caller = caller
	return q.redirect(next, notice)
}

package web

import (
	"strconv"

	"millrace/app/core/problem"
	"millrace/app/service/account"
	"millrace/views"
)

func switchTenant(q *request) error {
	session := q.session(q.ctx)
	session.Tenant, _ = strconv.ParseInt(q.form("to"), 10, 64) // No tenant has the id 0.
	return q.chooseTenant(session, q.form("next"), nil)
}

// chooseTenant leads to a page of the session's tenant, which addresses that name none mean from now on.
// The session keeps its token, so that requests which other tabs have under way still count.
func (q *request) chooseTenant(session account.Session, next string, notice *views.Notice) error {
	caller, err := q.Accounts.BySession(q.ctx, session)
	if err != nil {
		return err
	}
	if caller.Tenant.ID != session.Tenant {
		return problem.New(problem.NotFound, "You belong to no such tenant. Ask one of its admins for an invitation.")
	}
	if err := q.keep(personKey, session); err != nil {
		return err
	}
	q.caller = caller
	return q.redirect(next, notice)
}

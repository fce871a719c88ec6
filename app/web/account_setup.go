package web

import (
	"net/http"

	"millrace/app/core/problem"
	"millrace/views"
)

func showSetup(q *request) error {
	if err := q.Accounts.CheckSetupToken(q.ctx, q.query("token")); err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Setup(q.query("token"), "", nil))
}

func saveSetup(q *request) error {
	session, err := q.Accounts.SetUp(q.ctx, q.form("token"), q.form("email"), q.form("password"), q.caller.Address)
	if problem.Is(err, problem.Invalid) {
		return q.render(http.StatusBadRequest, views.Setup(q.form("token"), q.form("email"), q.Explain(err)))
	}
	if err != nil {
		return err
	}
	return q.beginSession(session, "/", nil)
}

package web

import (
	"net/http"

	"github.com/google/uuid"

	"millrace/app/problem"
	"millrace/views"
)

func showSetup(q *request) error {
	if err := q.Accounts.CheckSetupToken(q.ctx, q.query("token")); err != nil {
		return err
	}
	return q.render(http.StatusOK, views.Setup(q.query("token"), "", nil))
}

func saveSetup(q *request) error {
	id, err := q.Accounts.SetUp(q.ctx, q.form("token"), q.form("email"), q.form("password"))
	if problem.Is(err, problem.Invalid) {
		return q.render(http.StatusBadRequest, views.Setup(q.form("token"), q.form("email"), q.Explain(err)))
	}
	if err != nil {
		return err
	}
	return q.beginSession(id, "/")
}

func showSignIn(q *request) error {
	needsSetup, err := q.Accounts.NeedsSetup(q.ctx)
	if err != nil {
		return err
	}
	if needsSetup {
		return q.render(http.StatusOK, views.AwaitingSetup())
	}
	return q.render(http.StatusOK, views.SignIn("", q.query("next"), nil))
}

func signIn(q *request) error {
	id, err := q.Accounts.SignIn(q.ctx, q.form("email"), q.form("password"))
	if err != nil {
		refusal := q.Explain(err)
		return q.render(int(refusal.Code), views.SignIn(q.form("email"), q.form("next"), views.Refusal(refusal)))
	}
	return q.beginSession(id, q.form("next"))
}

// beginSession takes a new token, so that one planted beforehand is worth nothing.
func (q *request) beginSession(user uuid.UUID, next string) error {
	if err := q.Sessions.RenewToken(q.ctx); err != nil {
		return err
	}
	q.Sessions.Put(q.ctx, userKey, user.String())
	return q.redirect(next, nil)
}

func signOut(q *request) error {
	if err := q.Sessions.Destroy(q.ctx); err != nil {
		return err
	}
	return q.redirect("/sign-in", nil)
}

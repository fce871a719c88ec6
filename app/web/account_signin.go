package web

import (
	"net/http"

	"millrace/app/service/account"
	"millrace/views"
)

func showSignIn(q *request) error {
	needsSetup, err := q.Accounts.NeedsSetup(q.ctx)
	if err != nil {
		return err
	}
	if needsSetup && q.Accounts.SSO == nil {
		return q.render(http.StatusOK, views.AwaitingSetup())
	}
	var notice *views.Notice
	if q.Sessions.GetBool(q.ctx, unsentKey) {
		text := "Your session has ended, so nothing was done. Sign in to go back to what you typed."
		notice = &views.Notice{Tone: views.Warning, Text: text}
	}
	return q.render(http.StatusOK, views.SignIn("", q.query("next"), q.Accounts.SSO != nil, notice))
}

func signIn(q *request) error {
	session, err := q.Accounts.SignIn(q.ctx, q.form("email"), q.form("password"), q.caller.Address)
	return q.enter(session, q.form("next"), err)
}

// enter begins a session, or asks again.
func (q *request) enter(session account.Session, next string, err error) error {
	if err != nil {
		refusal := q.Explain(err)
		return q.render(int(refusal.Code), views.SignIn(q.form("email"), next, q.Accounts.SSO != nil, views.Refusal(refusal)))
	}
	return q.beginSession(session, next, nil, nil)
}

func signOut(q *request) error {
	q.noteNothingDone() // Signing out again does no harm, so there is no outcome to keep.
	session := q.session(q.ctx)
	if err := q.Sessions.Destroy(q.ctx); err != nil {
		return err
	}
	if err := q.Accounts.RecordSignOut(q.ctx, session, q.caller.Address); err != nil {
		return err
	}
	return q.redirect("/sign-in", nil)
}

package web

import (
	"fmt"
	"net/http"

	"millrace/views"
)

func showSignIn(q *request) error {
	needsSetup, err := q.Accounts.NeedsSetup(q.ctx)
	if err != nil {
		return err
	}
	hasSSO := q.Accounts.SSO != nil
	if needsSetup && !hasSSO {
		return q.render(http.StatusOK, views.AwaitingSetup())
	}
	var notice *views.Notice
	if q.Sessions.GetBool(q.ctx, unsentFormKey) {
		text := "Your session has ended, so nothing was done. Sign in to go back to what you typed."
		notice = &views.Notice{Tone: views.Warning, Text: text}
	}
	return q.render(http.StatusOK, views.SignIn("", q.query("next"), hasSSO, notice))
}

func signIn(q *request) error {
	session, err := q.Accounts.SignIn(q.ctx, q.form("email"), q.form("password"), q.caller.Address)
	if err != nil {
		return q.refuseSignIn(q.form("next"), err)
	}
	return q.beginSession(session, q.form("next"), nil)
}

// refuseSignIn shows the sign-in page again, with the reason. next is the page that a later success leads to.
func (q *request) refuseSignIn(next string, cause error) error {
	refusal := q.Explain(cause)
	page := views.SignIn(q.form("email"), next, q.Accounts.SSO != nil, views.Refusal(refusal))
	return q.render(statusOf(refusal), page)
}

func signOut(q *request) error {
	q.markNothingDone() // Signing out again does no harm, so there is no outcome to store.
	session := q.session(q.ctx)
	if err := q.Sessions.Destroy(q.ctx); err != nil {
		return fmt.Errorf("end the session: %w", err)
	}
	if err := q.Accounts.RecordSignOut(q.ctx, session, q.caller.Address); err != nil {
		return err
	}
	return q.redirect("/sign-in", nil)
}

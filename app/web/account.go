package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/account"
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
	return q.beginSession(session, "/", nil, err)
}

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

// beginSession takes a new token, so that one planted beforehand is worth nothing.
func (q *request) beginSession(session account.Session, next string, notice *views.Notice, err error) error {
	if err != nil {
		return err
	}
	if err := cmp.Or(q.Sessions.RenewToken(q.ctx), q.keep(personKey, session)); err != nil {
		return err
	}
	return q.redirect(next, notice)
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

// ssoState is what a session keeps while its browser is at the provider.
type ssoState struct {
	account.Challenge
	Next string
}

func beginSSO(q *request) error {
	url, challenge, err := q.Accounts.BeginSSO(q.ctx)
	if err != nil {
		return q.enter(account.Session{}, q.query("next"), err)
	}
	if err := q.keep(ssoStateKey, ssoState{challenge, q.query("next")}); err != nil {
		return err
	}
	http.Redirect(q.w, q.r, url, http.StatusSeeOther)
	return nil
}

func finishSSO(q *request) error {
	var e ssoState
	_ = json.Unmarshal(q.Sessions.PopBytes(q.ctx, ssoStateKey), &e) // Without one, the state doesn't match.
	if code := q.query("error"); code != "" && e.State != "" && e.State == q.query("state") {
		return q.enter(account.Session{}, e.Next, problem.New(problem.Unauthorized, "The provider did not sign you in (%.80s). Try again, or ask whoever runs it.", code))
	}
	session, err := q.Accounts.FinishSSO(q.ctx, e.Challenge, q.query("state"), q.query("code"), q.caller.Address)
	return q.enter(session, e.Next, err)
}

func showOffer(q *request) error { return q.renderOffer(q.query("token"), nil) }

func (q *request) renderOffer(token string, refusal *problem.Error) error {
	offer, err := q.Accounts.InvitationByToken(q.ctx, token)
	if err != nil {
		return err
	}
	visitor, err := q.visitor()
	if err != nil {
		return err
	}
	page := views.Join{ReceivedInvitation: offer, Token: token, SignedIn: visitor.Email == offer.Email, HasSSO: q.Accounts.SSO != nil, Refusal: refusal}
	return q.render(statusOf(refusal), page.Page())
}

// visitor is whoever is signed in at a page that needs no sign-in. Mostly that is nobody.
func (q *request) visitor() (access.Caller, error) {
	visitor, err := q.Accounts.BySession(q.ctx, q.session(q.ctx))
	visitor.Address = q.caller.Address
	if problem.Is(err, problem.Unauthorized) {
		return visitor, nil
	}
	return visitor, err
}

func join(q *request) error {
	visitor, err := q.visitor()
	if err != nil {
		return err
	}
	session, err := q.Accounts.Join(q.ctx, q.form("token"), q.form("password"), visitor)
	if err != nil {
		return q.renderOffer(q.form("token"), q.Explain(err))
	}
	return q.beginSession(session, "/", nil, nil)
}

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

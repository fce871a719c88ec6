package web

import (
	"encoding/json"
	"net/http"

	"millrace/app/core/problem"
	"millrace/app/service/account"
)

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

package web

import (
	"encoding/json"
	"net/http"

	"millrace/app/core/problem"
	"millrace/app/service/account"
)

// ssoState is what the session holds while the browser is at the identity provider.
type ssoState struct {
	account.Challenge
	// Next is the page to open after the sign-in.
	Next string
}

func beginSSO(q *request) error {
	providerURL, challenge, err := q.Accounts.BeginSSO(q.ctx)
	if err != nil {
		return q.refuseSignIn(q.query("next"), err)
	}
	if err := q.putInSession(ssoStateKey, ssoState{Challenge: challenge, Next: q.query("next")}); err != nil {
		return err
	}
	http.Redirect(q.w, q.r, providerURL, http.StatusSeeOther)
	return nil
}

func finishSSO(q *request) error {
	var saved ssoState
	_ = json.Unmarshal(q.Sessions.PopBytes(q.ctx, ssoStateKey), &saved) // If there is none, FinishSSO refuses the state.

	stateMatches := saved.State != "" && saved.State == q.query("state")
	if stateMatches && q.query("error") != "" {
		return q.refuseSignIn(saved.Next, problem.New(problem.Unauthorized,
			"The provider did not sign you in (%.80s). Try again, or ask whoever runs it.", q.query("error")))
	}
	session, err := q.Accounts.FinishSSO(q.ctx, saved.Challenge, q.query("state"), q.query("code"), q.caller.Address)
	if err != nil {
		return q.refuseSignIn(saved.Next, err)
	}
	return q.beginSession(session, saved.Next, nil)
}

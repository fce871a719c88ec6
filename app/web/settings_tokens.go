package web

import (
	"cmp"
	"strconv"
	"time"

	"millrace/app/core/access"
	"millrace/views"
)

func showTokens(q *request) error { return q.renderTokens("", nil) }

func (q *request) renderTokens(made string, refusal error) error {
	s, err := q.settings(refusal)
	tokens, readErr := q.Accounts.Tokens(q.ctx, q.caller)
	return q.showSettings(s, s.Tokens(tokens, made), cmp.Or(err, readErr))
}

// createToken answers with the page itself: a redirect would have to park the token in the session.
func createToken(q *request) error {
	days, _ := strconv.ParseInt(q.form("days"), 10, 16) // 0 is refused.
	token, err := q.Accounts.NewToken(q.ctx, q.caller, q.form("name"), access.Role(q.form("role")), time.Now().AddDate(0, 0, int(days)))
	if err != nil {
		return q.renderTokens("", err)
	}
	return q.renderTokens(token.Secret, nil)
}

func revokeToken(q *request) error {
	return q.backTo(views.TokensURL, q.Accounts.RevokeToken(q.ctx, q.caller, q.id()))
}

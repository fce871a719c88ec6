package web

import (
	"strconv"
	"time"

	"millrace/app/core/access"
	"millrace/views"
)

func showTokens(q *request) error { return q.renderTokens("", nil) }

// createToken answers with the page itself, since a redirect would have to store the token in the session.
func createToken(q *request) error {
	days, _ := strconv.ParseInt(q.form("days"), 10, 16) // A malformed number reads as 0, which NewToken refuses.
	expiresAt := time.Now().AddDate(0, 0, int(days))
	token, err := q.Accounts.NewToken(q.ctx, q.caller, q.form("name"), access.Role(q.form("role")), expiresAt)
	if err != nil {
		return q.renderTokens("", err)
	}
	return q.renderTokens(token.Secret, nil)
}

func revokeToken(q *request) error {
	if err := q.Accounts.RevokeToken(q.ctx, q.caller, q.id()); err != nil {
		return q.redirectRefusal(views.TokensURL, err)
	}
	return q.redirect(views.TokensURL, nil)
}

// renderTokens lists the tokens. newSecret is the secret of one that has just been created, or "".
func (q *request) renderTokens(newSecret string, formErr error) error {
	page, err := q.settingsPage(formErr)
	if err != nil {
		return err
	}
	tokens, err := q.Accounts.Tokens(q.ctx, q.caller)
	if err != nil {
		return err
	}
	return q.render(statusOf(page.Refusal), page.Tokens(tokens, newSecret))
}

package web

import (
	"cmp"

	"millrace/views"
)

func showAccount(q *request) error { return q.renderAccount(nil) }

func (q *request) renderAccount(refusal error) error {
	s, err := q.settings(refusal)
	hasPassword, readErr := q.Accounts.HasPassword(q.ctx, q.caller)
	return q.showSettings(s, s.Account(hasPassword), cmp.Or(err, readErr))
}

func changePassword(q *request) error {
	session, err := q.Accounts.ChangePassword(q.ctx, q.caller, q.form("current"), q.form("password"))
	if err != nil {
		return q.renderAccount(err)
	}
	return q.beginSession(session, views.SettingsURL, &views.Notice{Tone: views.Good, Text: "The password is changed, and your other sessions have ended."}, nil)
}

package web

import "millrace/views"

func showAccount(q *request) error { return q.renderAccount(nil) }

func changePassword(q *request) error {
	session, err := q.Accounts.ChangePassword(q.ctx, q.caller, q.form("current"), q.form("password"))
	if err != nil {
		return q.renderAccount(err)
	}
	notice := successNotice("The password is changed, and your other sessions have ended.")
	return q.beginSession(session, views.SettingsURL, notice)
}

func (q *request) renderAccount(formErr error) error {
	page, err := q.settingsPage(formErr)
	if err != nil {
		return err
	}
	hasPassword, err := q.Accounts.HasPassword(q.ctx, q.caller)
	if err != nil {
		return err
	}
	return q.render(statusOf(page.Refusal), page.Account(hasPassword))
}

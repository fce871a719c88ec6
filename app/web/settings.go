package web

import (
	"millrace/app/core/problem"
	"millrace/views"
)

// settingsPage returns what the settings pages share. formErr is the error of the page's form, or nil if none was sent.
// If the user can correct it, the page shows it beside what was typed. Any other error is returned.
func (q *request) settingsPage(formErr error) (views.Settings, error) {
	page := views.Settings{Frame: q.frame()}
	if formErr == nil {
		return page, nil
	}
	if !isRefusal(formErr) && !problem.Is(formErr, problem.TooMany) {
		return views.Settings{}, formErr
	}
	page.Typed = q.r.PostForm
	page.Refusal = q.Explain(formErr)
	return page, nil
}

package web

import (
	"github.com/a-h/templ"

	"millrace/app/core/problem"
	"millrace/views"
)

// settings is the frame of a page that may be the answer to one of its own forms, which err has refused.
func (q *request) settings(err error) (views.Settings, error) {
	s := views.Settings{Frame: q.frame()}
	if isRefusal(err) || problem.Is(err, problem.TooMany) {
		s.Typed, s.Refusal = q.r.PostForm, q.Explain(err)
		return s, nil
	}
	return s, err
}

func (q *request) showSettings(s views.Settings, page templ.Component, err error) error {
	if err != nil {
		return err
	}
	return q.render(statusOf(s.Refusal), page)
}

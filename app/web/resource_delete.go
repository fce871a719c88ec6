package web

import "millrace/views"

func deleteResource(q *request) error {
	if err := q.Catalog.Delete(q.ctx, q.caller, q.kind.Name, q.param("name")); err != nil {
		return q.backTo(q.kind.URL(q.param("name")), err)
	}
	return q.redirect(q.kind.Path, &views.Notice{Tone: views.Good, Text: "Deleted " + q.param("name") + "."})
}

package web

import "millrace/views"

func showGallery(q *request) error {
	frame := q.frame()
	templates, err := q.Gallery.List(q.ctx, q.caller.Tenant, q.query("q"))
	if err != nil {
		return err
	}
	return q.renderLive(views.Gallery{Frame: frame, Templates: templates})
}

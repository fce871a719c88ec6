package web

import "millrace/views"

func showGallery(q *request) error {
	templates, err := q.Gallery.List(q.ctx, q.caller.Tenant, q.query("q"))
	return q.showLive(views.Gallery{Frame: q.frame(), Templates: templates}, err)
}

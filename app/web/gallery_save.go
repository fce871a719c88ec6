package web

import "millrace/views"

func saveTemplate(q *request) error {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil {
		return err
	}
	id, err := q.Gallery.Save(q.ctx, q.caller, w)
	if err != nil {
		return err
	}
	return q.redirect(views.GalleryURL+"/"+id.String(), &views.Notice{Tone: views.Good, Text: "It is in the gallery now, as it stands today. Save it again to bring later changes in."})
}

func deleteTemplate(q *request) error {
	return q.backTo(views.GalleryURL, q.Gallery.Delete(q.ctx, q.caller, q.param("template")))
}

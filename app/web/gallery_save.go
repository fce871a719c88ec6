package web

import "millrace/views"

func saveTemplate(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	id, err := q.Gallery.Save(q.ctx, q.caller, w)
	if err != nil {
		return err
	}
	notice := successNotice("It is in the gallery now, as it stands today. Save it again to bring later changes in.")
	return q.redirect(views.GalleryURL+"/"+id.String(), notice)
}

func deleteTemplate(q *request) error {
	if err := q.Gallery.Delete(q.ctx, q.caller, q.param("template")); err != nil {
		return q.redirectRefusal(views.GalleryURL, err)
	}
	return q.redirect(views.GalleryURL, nil)
}

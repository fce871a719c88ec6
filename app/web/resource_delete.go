package web

func deleteResource(q *request) error {
	name := q.param("name")
	if err := q.Catalog.Delete(q.ctx, q.caller, q.kind.Name, name); err != nil {
		return q.redirectRefusal(q.kind.URL(name), err)
	}
	return q.redirect(q.kind.Path, successNotice("Deleted "+name+"."))
}

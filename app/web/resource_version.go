package web

import (
	"fmt"
	"net/http"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/views"
)

const versionsPerPage = 20

// showVersion shows what a version changed, or how it differs from the version in the "from" parameter.
func showVersion(q *request) error {
	entry, err := q.Catalog.Get(q.ctx, q.caller.Tenant, q.kind.Name, q.param("name"))
	if err != nil {
		return err
	}
	shown, err := q.Catalog.PastVersion(q.ctx, q.caller.Tenant, entry, q.paramInt("version"))
	if err != nil {
		return err
	}
	page := views.VersionHistory{Frame: q.frame(), Entry: entry, Shown: shown.Revision, From: q.queryInt("from")}
	if q.query("from") == "" {
		page.From, err = q.Catalog.DiffBase(q.ctx, q.caller.Tenant, entry, shown.Revision)
		if err != nil {
			return err
		}
	}
	page.Diff, err = q.Catalog.Diff(q.ctx, q.caller.Tenant, entry, page.From, shown.Number)
	if err != nil {
		return err
	}
	page.Versions, err = q.Catalog.History(q.ctx, q.caller.Tenant, entry, q.page(versionsPerPage))
	if err != nil {
		return err
	}
	page.ReplacedDefault, err = q.Catalog.DefaultReplacedBy(q.ctx, q.caller.Tenant, entry, shown.Version)
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, page.Page())
}

func rollBack(q *request) error {
	entry, err := q.Catalog.Get(q.ctx, q.caller.Tenant, q.kind.Name, q.param("name"))
	if err != nil {
		return err
	}
	version := q.paramInt("version")
	saved, err := q.Catalog.RollBack(q.ctx, q.caller, entry, version, q.formInt("latest"))
	if err != nil {
		return q.redirectRefusal(q.r.URL.Path, err)
	}
	newVersion := saved.Entries[0].Latest.Version
	text := fmt.Sprintf("Version %d is back, as version %d. %s", version, newVersion, views.RollBackNote)
	return q.redirect(q.kind.URL(entry.Name), savedNotice(text, saved))
}

func reviewVersion(q *request) error {
	name := q.param("name")
	version := q.paramInt("version")
	note := q.form("note")
	page := q.kind.VersionURL(name, version)

	_, err := q.Catalog.DecideReview(q.ctx, q.caller, q.kind.Name, name, version, q.form("decision") == "approve", note)
	if problem.Is(err, problem.Conflict) && note != "" {
		err = problem.New(problem.Conflict, "%v\nYour note was not saved: %s", err, value.Shorten(note, catalog.MaxReviewNote))
	}
	if err != nil {
		return q.redirectRefusal(page, err)
	}
	return q.redirect(page, nil)
}

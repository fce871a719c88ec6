package web

import (
	"fmt"
	"net/http"
	"strconv"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/views"
)

func (q *request) version() int {
	number, _ := strconv.Atoi(q.param("version")) // There is no version 0, so the answer is a plain 404.
	return number
}

func (q *request) entry() (catalog.Entry, error) {
	return q.Catalog.Get(q.ctx, q.caller.Tenant, q.kind.Name, q.param("name"))
}

func showVersion(q *request) error {
	entry, err := q.entry()
	if err != nil {
		return err
	}
	past, err := q.Catalog.PastVersion(q.ctx, q.caller.Tenant, entry, q.version())
	if err != nil {
		return err
	}
	page := views.History{Frame: q.frame(), Entry: entry, Shown: past.Revision, From: q.number("from")}
	if q.query("from") == "" {
		if page.From, err = q.Catalog.DiffBase(q.ctx, q.caller.Tenant, entry, past.Revision); err != nil {
			return err
		}
	}
	if page.Diff, err = q.Catalog.Diff(q.ctx, q.caller.Tenant, entry, page.From, past.Number); err != nil {
		return err
	}
	if page.Versions, err = q.Catalog.History(q.ctx, q.caller.Tenant, entry, q.page(20)); err != nil {
		return err
	}
	if page.ReplacedDefault, err = q.Catalog.DefaultReplacedBy(q.ctx, q.caller.Tenant, entry, past.Version); err != nil {
		return err
	}
	return q.render(http.StatusOK, page.Page())
}

func rollBack(q *request) error {
	entry, err := q.entry()
	if err != nil {
		return err
	}
	saved, err := q.Catalog.RollBack(q.ctx, q.caller, entry, q.version(), q.formNumber("latest"))
	if err != nil {
		return q.backTo(q.r.URL.Path, err)
	}
	text := fmt.Sprintf("Version %d is back, as version %d. %s", q.version(), saved.Entries[0].Latest.Version, views.RollBackKeeps)
	return q.redirect(q.kind.URL(entry.Name), savedNotice(text, saved))
}

func review(q *request) error {
	page := q.kind.VersionURL(q.param("name"), q.version())
	_, err := q.Catalog.DecideReview(q.ctx, q.caller, q.kind.Name, q.param("name"), q.version(), q.form("decision") == "approve", q.form("note"))
	if problem.Is(err, problem.Conflict) && q.form("note") != "" {
		err = problem.New(problem.Conflict, "%v\nYour note was not saved: %s", err, value.Shorten(q.form("note"), catalog.MaxReviewNote))
	}
	return q.backTo(page, err)
}

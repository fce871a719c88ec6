package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/service/catalog"
	"millrace/app/upload"
	"millrace/views"
)

func listResources(q *request) error { return q.showLive(q.catalog()) }

func (q *request) catalog() (views.Catalog, error) {
	page := views.Catalog{Frame: q.frame(), Kind: q.kind, Search: catalog.Search{Text: q.query("q"), Archived: q.query("archived") != ""}}
	entries, err := q.Catalog.List(q.ctx, q.caller.Tenant, q.kind.Name, page.Search, q.page(50))
	drafts, draftsErr := q.Catalog.Drafts(q.ctx, q.caller, q.kind.Name)
	failing, pollsErr := q.Triggers.FailingPolls(q.ctx, q.caller.Tenant)
	page.Next, page.Drafts = entries.Next, drafts
	if err == nil && q.kind.Name == resource.KindModel {
		page.DefaultModel, err = q.Catalog.DefaultModel(q.ctx, q.caller.Tenant)
	}
	for _, entry := range entries.Items {
		version, err := q.Catalog.Version(q.ctx, q.caller.Tenant.ID, entry.VersionID)
		if err != nil {
			return page, err
		}
		row := views.CatalogRow{Entry: entry, PollFails: slices.Contains(failing, entry.ID)}
		if version.Workflow != nil {
			row.Workflow = &catalog.Workflow{Entry: entry, Definition: version.Workflow, Broken: version.Broken}
			row.Summary = views.Triggers(*row.Workflow)
		} else {
			row.Summary = q.kind.Summary(version.Spec)
		}
		page.Rows = append(page.Rows, row)
	}
	return page, cmp.Or(err, draftsErr, pollsErr)
}

func uploadFiles(q *request) error {
	importing, save := q.query("as") == "new", q.Catalog.Apply
	if importing {
		save = q.Catalog.Import
	}
	var saved catalog.Saved
	files, err := upload.Files(q.r)
	if err == nil {
		saved, err = save(q.ctx, q.caller, files)
	}
	if err != nil {
		return q.refuseUpload(err)
	}
	if importing {
		name := saved.Entries[0].Name
		return q.redirect(views.WorkflowURL(name)+"/graph", savedNotice("Imported as "+name+". Its triggers stay off until you enable it.", saved))
	}
	var names []string
	for _, entry := range saved.Entries {
		names = append(names, fmt.Sprintf("the %s %s (version %d)", views.KindOf(entry.Kind).Singular, entry.Name, entry.Latest.Version))
	}
	return q.redirect(q.kind.Path, savedNotice("Saved "+strings.Join(names, ", ")+".", saved))
}

func (q *request) refuseUpload(cause error) error {
	page, err := q.catalog()
	if err != nil {
		return err
	}
	refusal := q.Explain(cause)
	page.Notice = views.Refusal(refusal)
	return q.render(int(refusal.Code), page.Page())
}

func savedNotice(text string, saved catalog.Saved) *views.Notice {
	if slices.ContainsFunc(saved.Entries, func(e catalog.Entry) bool { return e.Review == catalog.Pending }) {
		text += " It runs once an admin has approved it."
	}
	if slices.ContainsFunc(saved.Entries, catalog.Entry.AwaitsPromotion) {
		text += " It runs once it has been promoted to prod."
	}
	if len(saved.Warnings) == 0 {
		return &views.Notice{Tone: views.Good, Text: text}
	}
	return &views.Notice{Tone: views.Warning, Text: text + " Check " + views.Count(len(saved.Warnings), "warning") + ":", Problems: saved.Warnings}
}

func deleteResource(q *request) error {
	if err := q.Catalog.Delete(q.ctx, q.caller, q.kind.Name, q.param("name")); err != nil {
		return q.backTo(q.kind.URL(q.param("name")), err)
	}
	return q.redirect(q.kind.Path, &views.Notice{Tone: views.Good, Text: "Deleted " + q.param("name") + "."})
}

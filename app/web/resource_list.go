package web

import (
	"cmp"
	"slices"

	"millrace/app/core/resource"
	"millrace/app/service/catalog"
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

package web

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/service/catalog"
	"millrace/app/upload"
	"millrace/views"
)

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

package web

import (
	"fmt"
	"strings"

	"millrace/app/upload"
	"millrace/views"
)

// uploadFiles saves the resources in the uploaded files. A known name gets a new version, unless the address has
// "as=new".
func uploadFiles(q *request) error {
	files, err := upload.Files(q.r)
	if err != nil {
		return q.refuseUpload(err)
	}
	if q.query("as") == "new" {
		saved, err := q.Catalog.Import(q.ctx, q.caller, files)
		if err != nil {
			return q.refuseUpload(err)
		}
		name := saved.Entries[0].Name
		notice := savedNotice("Imported as "+name+". Its triggers stay off until you enable it.", saved)
		return q.redirect(views.WorkflowURL(name)+"/graph", notice)
	}

	saved, err := q.Catalog.Apply(q.ctx, q.caller, files)
	if err != nil {
		return q.refuseUpload(err)
	}
	var names []string
	for _, entry := range saved.Entries {
		kind := views.KindOf(entry.Kind)
		names = append(names, fmt.Sprintf("the %s %s (version %d)", kind.Singular, entry.Name, entry.Latest.Version))
	}
	return q.redirect(q.kind.Path, savedNotice("Saved "+strings.Join(names, ", ")+".", saved))
}

// refuseUpload shows the list again, with the reason.
func (q *request) refuseUpload(cause error) error {
	page, err := q.resourceList()
	if err != nil {
		return err
	}
	refusal := q.Explain(cause)
	page.Notice = views.Refusal(refusal)
	return q.render(statusOf(refusal), page.Page())
}

package web

import (
	"fmt"
	"net/http"
	"strings"

	"millrace/app/catalog"
	"millrace/app/upload"
	"millrace/views"
)

func listWorkflows(q *request) error { return q.renderWorkflows(http.StatusOK, q.frame()) }

func (q *request) renderWorkflows(status int, frame views.Frame) error {
	workflows, err := q.Catalog.Workflows(q.ctx, q.caller.Tenant, q.page(50))
	if err != nil {
		return err
	}
	return q.render(status, views.Workflows(frame, workflows))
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
		refusal, frame := q.Explain(err), q.frame()
		frame.Notice = views.Refusal(refusal)
		return q.renderWorkflows(int(refusal.Code), frame)
	}
	if importing {
		name := saved.Entries[0].Name
		return q.redirect(views.WorkflowURL(name), savedNotice("Imported as "+name+". Its triggers stay off until you enable it.", saved))
	}
	var names []string
	for _, entry := range saved.Entries {
		names = append(names, fmt.Sprintf("%s %s (version %d)", entry.Kind, entry.Name, entry.Version))
	}
	return q.redirect("/workflows", savedNotice("Saved "+strings.Join(names, ", ")+".", saved))
}

func savedNotice(text string, saved catalog.Saved) *views.Notice {
	if len(saved.Warnings) == 0 {
		return &views.Notice{Tone: views.Good, Text: text}
	}
	return &views.Notice{Tone: views.Warning, Text: text + " Check " + views.Count(len(saved.Warnings), "warning") + ":", Problems: saved.Warnings}
}

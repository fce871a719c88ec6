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
	var saved catalog.Saved
	files, err := upload.Files(q.r)
	if err == nil && q.query("as") == "new" {
		saved, err = q.Catalog.Import(q.ctx, q.caller, files)
	} else if err == nil {
		saved, err = q.Catalog.Apply(q.ctx, q.caller, files)
	}
	if err != nil {
		refusal, frame := q.Explain(err), q.frame()
		frame.Notice = views.Refusal(refusal)
		return q.renderWorkflows(int(refusal.Code), frame)
	}
	var names []string
	for _, entry := range saved.Entries {
		names = append(names, fmt.Sprintf("%s %s (version %d)", entry.Kind, entry.Name, entry.Version))
	}
	notice := &views.Notice{Tone: views.Good, Text: "Saved " + strings.Join(names, ", ") + ".", Problems: saved.Warnings}
	if len(saved.Warnings) > 0 {
		notice.Tone, notice.Text = views.Warning, notice.Text+" Check "+views.Count(len(saved.Warnings), "warning")+":"
	}
	return q.redirect("/workflows", notice)
}

package web

import (
	"fmt"
	"strconv"

	"github.com/google/uuid"

	"millrace/app/core/resource"
	"millrace/app/service/catalog"
	"millrace/views"
)

func (q *request) saveDraft(e *views.Editor) error {
	e.Set("check", "1")
	saved, err := q.Catalog.SaveDraft(q.ctx, q.caller, q.kind.Name, q.param("name"), q.form("secret"), q.change())
	if err != nil {
		return err
	}
	entry := saved.Entries[0]
	if !q.kind.HasOwnPage {
		return q.redirect(q.kind.Path, savedNotice("Saved "+entry.Name+".", saved))
	}
	if q.kind.Name != resource.KindWorkflow {
		return q.redirect(q.kind.URL(entry.Name), savedNotice("Saved.", saved))
	}
	text := fmt.Sprintf("Saved as version %d.", entry.Latest.Version)
	if strconv.Itoa(entry.Latest.Version) == q.form("version") {
		text = fmt.Sprintf("Saved. Its steps and settings are as they were, so it is still version %d.", entry.Latest.Version)
	}
	note, err := q.triggerNote(entry)
	if err != nil {
		return err
	}
	text += note
	if id, err := uuid.Parse(q.query("run")); err == nil {
		return q.returnToFixedRun(id, text, saved)
	}
	if entry.AwaitsPromotion() {
		return q.redirect(views.ReleasesURL(entry.Name), savedNotice(text, saved))
	}
	return q.redirect(q.kind.URL(entry.Name)+"/graph", savedNotice(text, saved))
}

// triggerNote says what will start runs of a workflow that has just been created.
func (q *request) triggerNote(entry catalog.Entry) (string, error) {
	if q.param("name") != "" || !entry.Enabled {
		return "", nil
	}
	version, err := q.Catalog.Version(q.ctx, q.caller.Tenant.ID, entry.Latest.VersionID)
	if err != nil || version.Workflow == nil || version.Workflow.Triggers.Schedule == nil {
		return "", err
	}
	return " " + views.ScheduleIsOn(version.Workflow.Triggers.Schedule), nil
}

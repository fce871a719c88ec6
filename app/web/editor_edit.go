package web

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/app/catalog"
	"millrace/app/draft"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/workflow"
	"millrace/views"
)

// edit takes whatever is done in an editor, and answers with the editor as it then is.
// A refusal is part of that page, so it comes with status 200 like any other state.
func edit(q *request) (err error) {
	e := views.Editor{Frame: views.Frame{Caller: q.caller, URL: q.r.URL}}
	switch q.form("op") {
	case "save":
		if err = q.saveDraft(&e); err == nil {
			return nil
		}
	case "discard":
		err = q.Catalog.DiscardDraft(q.ctx, q.caller, q.kind.Name, q.param("name"))
	case "generate":
		err = q.generate(&e)
	case "test", "forget":
		err = q.tryDraft(&e)
	default:
		err = q.editDraft(&e)
	}
	if isRefusal(err) {
		e.Notice = views.Refusal(q.Explain(err))
	} else if err != nil {
		return err
	}
	if err := q.fillEditor(&e); err != nil {
		return err
	}
	return q.render(http.StatusOK, e.Live())
}

func isRefusal(err error) bool {
	return problem.Is(err, problem.Invalid) || problem.Is(err, problem.Conflict) || problem.Is(err, problem.TooLarge)
}

func (q *request) change() catalog.Change {
	number := q.formNumber
	var was *string
	if q.r.PostForm.Has("was") {
		was = new(q.form("was"))
	}
	return catalog.Change{
		Key: q.form("key"), Seen: q.form("seen"), Version: number("version"), Typing: q.form("typing"),
		Edit: draft.Edit{
			Op: draft.Op(q.form("op")), Within: strings.Fields(strings.ReplaceAll(q.form("within"), "/", " ")), Steps: strings.Fields(q.form("steps")),
			Address: q.form("address"), Text: strings.ToValidUTF8(q.form("text"), "\uFFFD"), As: draft.Type(q.form("as")), Typed: q.form("typing") != "", Was: was,
			Link: workflow.Link{From: q.form("from"), Exit: workflow.Exit(q.form("exit")), To: q.form("to")},
			X:    number("x"), Y: number("y"), At: q.form("at") != "",
		},
	}
}

func (q *request) editDraft(e *views.Editor) error {
	change := q.change()
	edited, err := q.Catalog.EditDraft(q.ctx, q.caller, q.kind.Name, q.param("name"), change)
	if e.Result = edited.Result; len(edited.Select) == 1 {
		e.Set("step", edited.Select[0], "source", "")
	} else if len(edited.Select) > 1 {
		e.Set("step", "")
	}
	if change.Op == catalog.Merge && err == nil {
		e.Notice = &views.Notice{Tone: views.Good, Text: "Their changes are now in your draft. Look it over, then save."}
		if len(edited.Clashes) > 0 {
			e.Notice.Tone, e.Notice.Problems = views.Warning, edited.Clashes
			e.Notice.Text += " You both changed these, and the draft keeps yours:"
		}
	}
	return err
}

func (q *request) saveDraft(e *views.Editor) error {
	e.Set("check", "1")
	saved, err := q.Catalog.SaveDraft(q.ctx, q.caller, q.kind.Name, q.param("name"), q.form("secret"), q.change().Version)
	if err != nil {
		return err
	}
	entry := saved.Entries[0]
	if q.kind.Name == resource.KindEvaluation {
		return q.redirect(q.kind.URL(entry.Name), savedNotice("Saved.", saved))
	} else if q.kind.Name != resource.KindWorkflow {
		return q.redirect(q.kind.Path, savedNotice("Saved "+entry.Name+".", saved))
	}
	text := fmt.Sprintf("Saved as version %d.", entry.Latest.Version)
	if strconv.Itoa(entry.Latest.Version) == q.form("version") {
		text = fmt.Sprintf("Saved. Its steps and settings are as they were, so it is still version %d.", entry.Latest.Version)
	}
	if entry.Held() {
		return q.redirect(views.ReleasesURL(entry.Name), savedNotice(text, saved))
	}
	// Whoever came to fix a run wants to retry it next.
	if id, err := uuid.Parse(q.query("run")); err == nil {
		return q.redirect(views.RunURL(id), savedNotice(text+" Retry goes on with it.", saved))
	}
	return q.redirect(q.kind.URL(entry.Name)+"/graph", savedNotice(text, saved))
}

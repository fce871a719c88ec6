package web

import (
	"errors"
	"net/http"
	"strings"

	"millrace/app/core/draft"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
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
		err = q.Catalog.DiscardDraft(q.ctx, q.caller, q.kind.Name, q.param("name"), q.change())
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
	if q.form("op") == string(catalog.Merge) && e.Refused == nil {
		e.Notice = mergeNotice(e)
	}
	return q.render(http.StatusOK, e.Live())
}

func mergeNotice(e views.Editor) *views.Notice {
	if e.Draft.Outdated { // The clashes say what is left to do.
		return nil
	}
	return &views.Notice{Tone: views.Good, Text: "Their changes are now in your draft. Look it over, then save."}
}

func (q *request) change() catalog.Change {
	number := q.formNumber
	var was *string
	if q.r.PostForm.Has("was") {
		was = new(q.form("was"))
	}
	return catalog.Change{
		Key: q.form("key"), Seen: q.form("seen"), Typing: q.form("typing"),
		Base: draft.Base{Version: number("version"), Metadata: value.JSON(q.form("metadata"))},
		Edit: draft.Edit{
			Op:     draft.Op(q.form("op")),
			Within: strings.Fields(strings.ReplaceAll(q.form("within"), "/", " ")), Steps: strings.Fields(q.form("steps")),
			Address: q.form("address"), SeenLayout: q.form("layout"), Marks: strings.Fields(q.form("marks")),
			Text: strings.ToValidUTF8(q.form("text"), "\uFFFD"), As: draft.Type(q.form("as")), Typed: q.form("typing") != "", Was: was,
			Link: workflow.Link{From: q.form("from"), Exit: workflow.Exit(q.form("exit")), To: q.form("to")},
			X:    number("x"), Y: number("y"), At: q.form("at") != "",
		},
	}
}

// editDraft hands a refusal to the page's script, which keeps the edit on screen with the reason.
func (q *request) editDraft(e *views.Editor) error {
	change := q.change()
	result, err := q.Catalog.EditDraft(q.ctx, q.caller, q.kind.Name, q.param("name"), change)
	if isRefusal(err) {
		e.Refused, e.RefusedAsStale = q.Explain(err), errors.Is(err, draft.ErrElsewhere)
		return nil
	} else if err != nil {
		return err
	}
	e.Result = result
	if len(result.Select) == 1 {
		e.Set("step", result.Select[0], "source", "")
	} else if len(result.Select) > 1 {
		e.Set("step", "")
	}
	if result.Note != "" {
		e.Notice = &views.Notice{Tone: views.Plain, Text: result.Note}
	}
	if change.Op == catalog.Merge {
		e.Set("merge", "1")
	}
	return nil
}

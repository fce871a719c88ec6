package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/history"
	"millrace/views"
)

func (q *request) workflow() (views.Workflow, error) {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil || q.wantsLivePart() {
		return views.Workflow{Frame: q.frame(), Workflow: w}, err
	}
	drafts, err := q.Catalog.Drafts(q.ctx, q.caller, resource.KindWorkflow)
	return views.Workflow{Frame: q.frame(), Workflow: w, HasDraft: slices.Contains(drafts, w.Name)}, err
}

func showWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	page := views.Overview{Workflow: w}
	var errs [4]error
	page.Memory, errs[3] = q.History.SavedState(q.ctx, q.caller.Tenant, w.ID)
	page.Runs, errs[0] = q.recent(history.Filter{WorkflowID: &w.ID})
	page.Chart, errs[1] = q.chart(&w.ID)
	if page.Chart.Workflow = w.Name; w.Definition.Triggers.Poll != nil {
		page.Poll, errs[2] = q.Triggers.Poll(q.ctx, w.Workflow)
	}
	return q.showLive(page, cmp.Or(errs[:]...))
}

func resetMemory(q *request) error {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err == nil {
		err = q.Engine.ResetState(q.ctx, q.caller, w)
	}
	return q.backTo(views.WorkflowURL(w.Name), err)
}

func showGraph(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	return q.render(http.StatusOK, w.Graph())
}

// executions is the run list, drawn inside a workflow's page.
type executions struct {
	views.Runs
	workflow views.Workflow
}

func (e executions) Page() templ.Component { return e.workflow.Executions(e.Runs) }

func listExecutions(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	runs, err := q.runs(w.Name)
	runs.Frame = w.Frame
	return q.showLive(executions{runs, w}, err)
}

func setState(q *request) (err error) {
	switch to := q.form("to"); to {
	case "archived", "restored":
		_, err = q.Catalog.SetArchived(q.ctx, q.caller, q.param("name"), to == "archived")
	default:
		_, err = q.Catalog.SetEnabled(q.ctx, q.caller, q.param("name"), to == "enabled")
	}
	return q.backTo(q.form("next"), err)
}

// backTo returns to a page, which says why if the action was refused.
func (q *request) backTo(page string, err error) error {
	switch {
	case err == nil:
		return q.redirect(page, nil)
	case problem.Is(err, problem.Conflict), problem.Is(err, problem.Invalid):
		return q.redirect(page, views.Refusal(q.Explain(err)))
	default:
		return err
	}
}

func duplicateWorkflow(q *request) error {
	w, err := q.Catalog.Workflow(q.ctx, q.caller.Tenant, q.param("name"))
	if err != nil {
		return err
	}
	twin, err := q.Catalog.Duplicate(q.ctx, q.caller, w)
	if err != nil {
		return err
	}
	return q.redirect(views.WorkflowURL(twin.Name), &views.Notice{Tone: views.Good, Text: "This is the copy. Its triggers stay off until you enable it."})
}

func exportWorkflow(q *request) error {
	w, err := q.workflow()
	if err != nil {
		return err
	}
	file, err := q.Catalog.Export(q.ctx, w.Workflow, format.Format(q.query("format")))
	if err != nil {
		return q.backTo(views.WorkflowURL(w.Name), err)
	}
	return q.download(file)
}

func (q *request) download(file format.Exported) error {
	q.w.Header().Set("Content-Type", file.ContentType)
	q.w.Header().Set("Content-Disposition", file.Disposition())
	_, _ = q.w.Write(file.Data) // It fails only if the reader has gone.
	return nil
}

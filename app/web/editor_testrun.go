package web

import (
	"cmp"

	"millrace/app/service/testrun"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/catalog"
	"millrace/views"
)

// tryDraft does what trying means for the draft's kind. A refusal is shown where the outcome would have been.
func (q *request) tryDraft(e *views.Editor) error {
	d, err := q.Catalog.Draft(q.ctx, q.caller, q.kind.Name, q.param("name"))
	switch {
	case err != nil:
	case q.form("op") == "forget":
		return q.Tests.Discard(q.ctx, q.caller, d)
	case d.Kind == resource.KindWorkflow:
		err = q.testWorkflow(e, d)
	case d.Kind == resource.KindPlaybook:
		_, err = q.Tests.SendToPlaybook(q.ctx, q.caller, d, q.form("message"), d.TestRun)
	default:
		return q.probe(e, d)
	}
	if isRefusal(err) {
		e.Test.Refusal = q.Explain(err)
		return nil
	}
	return err
}

// testWorkflow takes the inputs from the drawer's form if that is open, and otherwise from the last run.
func (q *request) testWorkflow(e *views.Editor, d *catalog.Draft) error {
	test := testrun.DraftTest{Step: d.CurrentID(nil, q.form("steps"))}
	test.Sample, _ = uuid.Parse(q.query("run")) // Without one, the latest is taken.
	e.Set("test", "1")
	if q.form("inputs") != "" && d.Resource.Workflow != nil {
		test.Inputs, e.Test.Typed = q.inputs(d.Resource.Workflow.Inputs)
	}
	_, err := q.Tests.TestDraft(q.ctx, q.caller, d, test)
	return err
}

func (q *request) probe(e *views.Editor, d *catalog.Draft) error {
	if err := d.SpecProblems("Nothing was tested. Correct the marked fields first."); err != nil {
		e.Set("check", "1")
		return problem.New(problem.Invalid, "%s", q.Explain(err).Message)
	}
	if err := q.Catalog.CheckTestable(q.ctx, q.caller.Tenant, d); err != nil {
		return err
	}
	finding, err := q.Agents.Probe(q.ctx, q.caller.Tenant, d.Kind, resource.Stored{Name: cmp.Or(d.Resource.Name, "untitled"), Spec: d.Resource.Spec})
	e.Test.Finding = &finding
	return err
}

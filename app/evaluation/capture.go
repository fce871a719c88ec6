package evaluation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/engine"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/run"
	"millrace/app/template"
	"millrace/app/value"
	"millrace/app/workflow"
)

// DefaultName is that of the evaluation which a workflow's first case goes into.
func DefaultName(workflow string) string { return workflow[:min(len(workflow), 57)] + "-cases" }

// CanCapture reports whether a run can become a case.
func CanCapture(r *engine.Run) bool {
	return r.Version > 0 && r.Inline == nil && (r.Status == run.Completed || r.Status == run.Failed && !r.Stop.Final)
}

// Capture adds a run to an evaluation, which it creates if need be. The case mocks
// all that came from outside, and expects the same steps to end in the same way, with the same result.
func (s *Evaluations) Capture(ctx context.Context, caller access.Caller, runID uuid.UUID, evaluation, name string) (catalog.Saved, error) {
	r, err := s.engine.Run(ctx, caller.Tenant, runID, engine.Detail{Ends: true})
	if err != nil {
		return catalog.Saved{}, err
	}
	if !CanCapture(r) {
		return catalog.Saved{}, problem.New(problem.Conflict, "Only a run of a saved workflow that completed, or failed at a step, can be a case. Choose such a run.")
	}
	c, err := s.caseOf(ctx, caller.Tenant, r, cmp.Or(strings.TrimSpace(name), "Run of "+r.StartedAt.UTC().Format("2 Jan 2006 15:04:05")))
	if err != nil {
		return catalog.Saved{}, err
	}
	return s.catalog.Amend(ctx, caller, resource.KindEvaluation, cmp.Or(evaluation, DefaultName(r.Workflow)), func(spec *value.Object) error {
		if tested := spec.Text("workflow"); tested != "" && tested != r.Workflow {
			return problem.New(problem.Conflict, "That evaluation tests %q. Choose one of this workflow's, or a new name.", tested)
		}
		spec.Set("workflow", r.Workflow)
		spec.Set("cases", append(slices.Clip(spec.List("cases")), c))
		return nil
	})
}

func (s *Evaluations) caseOf(ctx context.Context, tenant access.Tenant, r *engine.Run, name string) (*value.Object, error) {
	mocks, ended := value.NewObject(), value.NewObject()
	for _, v := range r.Visits {
		step := r.Definition.Step(v.Step)
		if step.Type.Pure || step.Type == workflow.Delay || v.Status != run.Completed && v.Status != run.Failed {
			continue
		}
		work, err := s.engine.Work(ctx, tenant, engine.Place{Run: r.ID, Visit: v.Number}, paging.Request{Limit: 1})
		if err != nil {
			return nil, err
		}
		ended.Set(v.Step, string(v.Status))
		if first, mock := mocks.Object(v.Step), mockOf(v, work.Output); first == nil {
			mocks.Set(v.Step, mock)
		} else {
			first.Set("later", append(first.List("later"), mock))
		}
	}
	expect := []any{fmt.Sprintf("run.status == %q", r.Status)}
	for id, status := range ended.All() {
		expect = append(expect, fmt.Sprintf("steps%s.status == %q", template.Key(id), status))
	}
	c := value.NewObject("name", name, "inputs", decoded(r.Inputs), "mocks", mocks, "expect", expect)
	if r.Status == run.Completed && !strings.Contains(string(r.Result), r.ID.String()) { // Another run has another id.
		c.Set("result", decoded(r.Result))
	}
	payload, err := s.engine.Payload(ctx, tenant, r.ID)
	if payload != nil {
		c.Set("trigger", payload)
	}
	return c, err
}

func mockOf(v engine.Visit, output value.JSON) *value.Object {
	mock := value.NewObject()
	if output != "" {
		mock.Set("output", decoded(output))
	}
	if v.Status == run.Failed {
		mock.Set("error", v.Error)
	}
	return mock
}

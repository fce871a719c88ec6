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
// all that came from outside, and expects the same steps to send the same and end in the same way, with the same result.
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

func (s *Evaluations) caseOf(ctx context.Context, tenant access.Tenant, r *engine.Run, name string) (any, error) {
	rec := recorder{engine: s.engine, tenant: tenant, mocks: value.NewObject(), sent: value.NewObject()}
	err := rec.record(ctx, r, "")
	payload, payloadErr := s.engine.Payload(ctx, tenant, r.ID)
	state, stateErr := s.engine.StateRead(ctx, tenant, r.ID)
	c := value.NewObject("name", name, "inputs", decoded(r.Inputs), "mocks", rec.mocks, "expect", expectations(r))
	for key, v := range value.NewObject("sent", rec.sent, "trigger", payload, "state", state.Without()).All() {
		if value.Truthy(v) {
			c.Set(key, v)
		}
	}
	inResult := func(id string) bool { return strings.Contains(string(r.Result), id) }
	if r.Status == run.Completed && !slices.ContainsFunc(append(rec.children, r.ID.String()), inResult) { // Another run has another id.
		c.Set("result", decoded(r.Result))
	}
	return rec.cookies.Value(c), cmp.Or(err, payloadErr, stateErr)
}

// isSettled is false of a step that was beside the one which failed the run, since how far that got is a matter of timing.
func isSettled(r *engine.Run, s *workflow.Step) bool {
	return r.Stop == nil || r.Stop.Step == "" || r.Stop.Step == s.ID || r.Definition.Step(r.Stop.Step).Upstream().Has(s)
}

func meetsOutside(s *workflow.Step) bool { return !s.Type.Pure && s.Type != workflow.Delay }

func expectations(r *engine.Run) []any {
	ended := value.NewObject()
	for _, v := range r.Visits {
		if s := r.Definition.Step(v.Step); isSettled(r, s) && (meetsOutside(s) || v.Status == run.Failed) {
			ended.Set(v.Step, string(v.Status))
		}
	}
	expect := []any{fmt.Sprintf("run.status == %q", r.Status)}
	for id, status := range ended.All() {
		expect = append(expect, fmt.Sprintf("steps%s.status == %q", template.Key(id), status))
	}
	return expect
}

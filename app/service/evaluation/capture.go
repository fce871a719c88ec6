package evaluation

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/callback"
	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/history"
)

// DefaultName is that of the evaluation which a workflow's first case goes into.
func DefaultName(workflow string) string { return workflow[:min(len(workflow), 57)] + "-cases" }

// CanCapture reports whether a run can become a case.
func CanCapture(r *history.Run) bool {
	return r.Version > 0 && r.Inline == nil && (r.Status == run.Completed || r.Status == run.Failed && !r.Stop.Final)
}

var errTooLarge = problem.New(problem.Conflict, "This run can't be a case, because with all that it got and sent, the evaluation would be "+
	"larger than its limit of %d MiB. Save a run with less data, or choose another evaluation.", format.MaxBytes>>20)

// Capture adds a run to an evaluation, which it creates if need be. The case mocks
// all that came from outside, and expects the same steps to send the same and end in the same way, with the same result.
func (s *Evaluations) Capture(ctx context.Context, caller access.Caller, runID uuid.UUID, evaluation, name string) (catalog.Saved, error) {
	r, err := s.history.Run(ctx, caller.Tenant, runID, history.Detail{InputsAndResult: true})
	if err != nil {
		return catalog.Saved{}, err
	}
	if !CanCapture(r) {
		return catalog.Saved{}, problem.New(problem.Conflict, "Only a run of a saved workflow that completed, or failed at a step, can be a case. Choose such a run.")
	}
	c, err := s.caseOf(ctx, caller, r, cmp.Or(strings.TrimSpace(name), "Run of "+r.StartedAt.UTC().Format("2 Jan 2006 15:04:05")))
	if err != nil {
		return catalog.Saved{}, err
	}
	return s.catalog.Amend(ctx, caller, resource.KindEvaluation, cmp.Or(evaluation, DefaultName(r.Workflow)), func(spec *value.Object) error {
		if tested := spec.Text("workflow"); tested != "" && tested != r.Workflow {
			return problem.New(problem.Conflict, "That evaluation tests %q. Choose one of this workflow's, or a new name.", tested)
		}
		spec.Set("workflow", r.Workflow)
		spec.Set("cases", append(slices.Clip(spec.List("cases")), c))
		if len(value.Encode(spec)) > format.MaxBytes {
			return errTooLarge
		}
		return nil
	})
}

func (s *Evaluations) caseOf(ctx context.Context, caller access.Caller, r *history.Run, name string) (*value.Object, error) {
	w, err := s.catalog.Workflow(ctx, caller.Tenant, r.Workflow)
	if err != nil {
		return nil, err
	}
	if w, err = s.catalog.AtVersion(ctx, w, r.Version); err != nil {
		return nil, err
	}
	c, err := s.recording(ctx, caller.Tenant, r, name)
	if err != nil {
		return nil, err
	}
	spec := value.NewObject("workflow", r.Workflow, "cases", []any{c})
	if len(value.Encode(spec)) > format.MaxBytes {
		return nil, errTooLarge
	}
	replayed, err := s.replay(ctx, caller, w, spec)
	if err != nil {
		return nil, err
	}
	if err := s.expectSame(ctx, caller.Tenant, replayed, c); err != nil {
		return nil, err
	}
	spec, err = s.catalog.CasesFrom(ctx, w, spec)
	if err != nil {
		return nil, err
	}
	return spec.Objects("cases")[0], nil
}

// otherCallback matches the address of a wait in some other run, which may have come in as data.
var otherCallback = regexp.MustCompile(regexp.QuoteMeta(callback.Prefix) + `/[\w-]{40,}`)

// recording is a case with all that the run was given, which expects its steps to end as they did.
func (s *Evaluations) recording(ctx context.Context, tenant access.Tenant, r *history.Run, name string) (*value.Object, error) {
	rec, mocks := recorder{Evaluations: s, tenant: tenant}, value.NewObject()
	if err := rec.record(ctx, r, mocks, ""); err != nil {
		return nil, err
	}
	start, err := s.history.StartData(ctx, tenant, r.ID)
	if err != nil {
		return nil, fmt.Errorf("read the run's start.Payload: %w", err)
	}
	state, err := s.history.StateAtStart(ctx, tenant, r.ID)
	if err != nil {
		return nil, fmt.Errorf("read the run's state: %w", err)
	}
	c := value.NewObject("name", "", "inputs", decoded(r.Inputs), "mocks", mocks, "expect", expectations(r), "recorded", s.circumstances(r))
	if value.Truthy(start.Payload) {
		c.Set("trigger", start.Payload)
	}
	if state.Len() > 0 {
		c.Set("state", state)
	}
	standIns := strings.NewReplacer(rec.standIns...)
	c = value.MapText(rec.cookies.Value(c), func(text string) string {
		return otherCallback.ReplaceAllLiteralString(standIns.Replace(text), callback.Prefix+"/stand-in")
	}).(*value.Object)
	c.Set("name", name)
	return c, nil
}

// circumstances has the time of a run, and the variables of the server's environment that its workflow names.
func (s *Evaluations) circumstances(r *history.Run) *value.Object {
	recorded, env := value.NewObject("at", r.StartedAt.UTC().Format(time.RFC3339)), value.NewObject()
	spec := string(value.Encode(r.Definition.Spec))
	for name, v := range s.env.All() {
		if regexp.MustCompile(`\benv\W+` + regexp.QuoteMeta(name) + `\b`).MatchString(spec) {
			env.Set(name, v)
		}
	}
	if env.Len() > 0 {
		recorded.Set("env", env)
	}
	return recorded
}

// replayTimeout is generous, since a replay does no I/O and skips every wait.
const replayTimeout = 2 * time.Minute

// replay runs the one case in an evaluation's spec, and refuses it if it goes another way than the run that it records.
// The real run's requests hold its own ids and times. The replay's hold the stand-ins, as those of every later run of the case will.
func (s *Evaluations) replay(ctx context.Context, caller access.Caller, w catalog.Workflow, spec *value.Object) (*history.Run, error) {
	versionID, err := s.catalog.StoreCases(ctx, caller, spec)
	if err != nil {
		return nil, fmt.Errorf("store the case for its replay: %w", err)
	}
	p, err := s.tests.PrepareCase(ctx, caller, w, run.Case{Version: versionID})
	if err != nil {
		return nil, err
	}
	if err := s.engine.Transact(ctx, func(tx *engine.Tx) error { return tx.Start(ctx, []*engine.Prepared{p}) }); err != nil {
		return nil, fmt.Errorf("start the replay: %w", err)
	}
	if err := s.history.AwaitEnd(ctx, caller.Tenant, p.ID(), replayTimeout); err != nil {
		return nil, fmt.Errorf("wait for the replay: %w", err)
	}
	r, err := s.history.Run(ctx, caller.Tenant, p.ID(), history.WithData)
	if err != nil {
		return nil, fmt.Errorf("read the replay: %w", err)
	}
	if !r.Status.Ended() {
		return nil, problem.New(problem.Conflict, "The case was not saved, because its trial run has not ended in time. Try again when the server is less busy.")
	}
	passed, remarks, err := s.examine(ctx, caller.Tenant, r)
	if err != nil || passed {
		return r, err
	}
	return nil, problem.New(problem.Conflict, "This run can't be a case, because it goes another way when it is played again with the same replies. "+
		"Its route may depend on chance, or on time passing. Write this case by hand.\n%s", remarks[0])
}

// expectSame has a case expect all that its replay has sent, in that order, and its result and saved state.
func (s *Evaluations) expectSame(ctx context.Context, tenant access.Tenant, replayed *history.Run, c *value.Object) error {
	log, err := s.readCalls(ctx, tenant, replayed)
	if err != nil {
		return err
	}
	if sent := log.expected(); sent.Len() > 0 {
		c.Set("sent", sent)
	}
	expectOrder(c, replayed.Definition, log)
	if replayed.Status != run.Completed {
		return nil
	}
	saved, err := s.history.StateToSave(ctx, tenant, replayed)
	if err != nil {
		return fmt.Errorf("read the state that the replay would save: %w", err)
	}
	c.Set("result", log.withoutChildIDs(decoded(replayed.Result)))
	c.Set("saved", log.withoutChildIDs(saved))
	return nil
}

// isSettled is false of a step that was beside the one which failed the run, since how far
// that got is a matter of timing. So it is of a cleanup step that follows such a one.
func isSettled(r *history.Run, s *workflow.Step) bool {
	if r.Stop == nil || r.Stop.Step == "" || r.Stop.Step == workflow.ResultID {
		return true
	}
	failed := r.Definition.Step(r.Stop.Step)
	if s == failed || failed.Upstream().Has(s) {
		return true
	}
	isBeside := func(other *workflow.Step) bool {
		return other != failed && !failed.Upstream().Has(other) && !failed.Downstream().Has(other)
	}
	return !isBeside(s) && !slices.ContainsFunc(r.Definition.Steps, func(other *workflow.Step) bool {
		return s.Upstream().Has(other) && isBeside(other)
	})
}

func expectations(r *history.Run) []any {
	ended := value.NewObject()
	for _, v := range r.Visits {
		if s := r.Definition.Step(v.Step); isSettled(r, s) && (s.DependsOnOutside() || v.Status == run.Failed) {
			ended.Set(v.Step, string(v.Status))
		}
	}
	expect := []any{fmt.Sprintf("run.status == %q", r.Status)}
	for id, status := range ended.All() {
		expect = append(expect, fmt.Sprintf("steps%s.status == %q", template.Key(id), status))
	}
	return expect
}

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
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/history"
)

// DefaultName returns the name of the evaluation that a workflow's cases go into, unless another is chosen.
func DefaultName(workflow string) string {
	const maxPrefix = 57 // A name has at most 63 characters.
	return workflow[:min(len(workflow), maxPrefix)] + "-cases"
}

// CanCapture reports whether a run can become a case: it is of a saved workflow, and completed or failed at a step.
func CanCapture(r *history.Run) bool {
	if r.Version <= 0 || r.Inline != nil {
		return false
	}
	return r.Status == run.Completed || (r.Status == run.Failed && !r.Stop.Final)
}

var errTooLarge = problem.New(problem.Conflict,
	"This run can't be a case, because with all that it got and sent, the evaluation would be "+
		"larger than its limit of %d MiB. Save a run with less data, or choose another evaluation.", format.MaxBytes>>20)

// Capture adds a run as a case to an evaluation, which it creates if need be. The case mocks all that came from
// outside. It expects the same steps to send the same and to end in the same way, with the same result.
func (s *Evaluations) Capture(
	ctx context.Context, caller access.Caller, runID uuid.UUID, evaluation, name string,
) (catalog.Saved, error) {
	r, err := s.history.Run(ctx, caller.Tenant, runID, history.Detail{InputsAndResult: true})
	if err != nil {
		return catalog.Saved{}, err
	}
	if !CanCapture(r) {
		return catalog.Saved{}, problem.New(problem.Conflict,
			"Only a run of a saved workflow that completed, or failed at a step, can be a case. Choose such a run.")
	}
	name = cmp.Or(strings.TrimSpace(name), "Run of "+r.StartedAt.UTC().Format("2 Jan 2006 15:04:05"))
	c, err := s.caseOf(ctx, caller, r, name)
	if err != nil {
		return catalog.Saved{}, err
	}
	evaluation = cmp.Or(evaluation, DefaultName(r.Workflow))
	return s.catalog.Amend(ctx, caller, resource.KindEvaluation, evaluation, func(spec *value.Object) error {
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

// caseOf records a run, replays the recording, and returns a case that expects what the replay did.
func (s *Evaluations) caseOf(ctx context.Context, caller access.Caller, r *history.Run, name string) (*value.Object, error) {
	w, err := s.workflowAt(ctx, caller.Tenant, r.Workflow, r.Version)
	if err != nil {
		return nil, err
	}
	c, err := s.recordCase(ctx, caller.Tenant, r, name)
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

// recordCase returns a case that has all that a run was given, and expects its steps to end as they did.
func (s *Evaluations) recordCase(ctx context.Context, tenant access.Tenant, r *history.Run, name string) (*value.Object, error) {
	rec := recorder{Evaluations: s, tenant: tenant}
	mocks := value.NewObject()
	if err := rec.record(ctx, r, mocks, ""); err != nil {
		return nil, err
	}
	start, err := s.history.StartData(ctx, tenant, r.ID)
	if err != nil {
		return nil, fmt.Errorf("read the run's payload: %w", err)
	}
	state, err := s.history.StateAtStart(ctx, tenant, r.ID)
	if err != nil {
		return nil, fmt.Errorf("read the run's state: %w", err)
	}
	c := value.NewObject(
		"name", "", // It comes first, but is set last, so that no stand-in is put into it.
		"inputs", decode(r.Inputs),
		"mocks", mocks,
		"expect", statusExpectations(r),
		"recorded", s.timeAndEnv(r),
	)
	if value.Truthy(start.Payload) || start.Request != nil {
		c.Set("trigger", start.Payload)
	}
	if start.Request != nil {
		c.Set("request", start.Request)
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

// timeAndEnv returns the time of a run, and the variables of the server's environment that its workflow names.
func (s *Evaluations) timeAndEnv(r *history.Run) *value.Object {
	recorded := value.NewObject("at", r.StartedAt.UTC().Format(time.RFC3339))
	env := value.NewObject()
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
//
// A case is compared with its replay, and not with the real run, because the real run's requests hold its own ids
// and times. The replay's hold the stand-ins, as those of every later run of the case will.
func (s *Evaluations) replay(
	ctx context.Context, caller access.Caller, w catalog.Workflow, spec *value.Object,
) (*history.Run, error) {
	versionID, err := s.catalog.StoreCases(ctx, caller, spec)
	if err != nil {
		return nil, fmt.Errorf("store the case for its replay: %w", err)
	}
	p, err := s.tests.PrepareCase(ctx, caller, w, run.Case{Version: versionID})
	if err != nil {
		return nil, err
	}
	err = s.engine.Transact(ctx, func(tx *engine.Tx) error { return tx.Start(ctx, []*engine.Prepared{p}) })
	if err != nil {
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
		return nil, problem.New(problem.Conflict,
			"The case was not saved, because its trial run has not ended in time. Try again when the server is less busy.")
	}
	decided, err := s.decide(ctx, caller.Tenant, r)
	if err != nil {
		return nil, err
	}
	if !decided.passed {
		return nil, problem.New(problem.Conflict,
			"This run can't be a case, because it goes another way when it is played again with the same replies. "+
				"Its route may depend on chance, or on time passing. Write this case by hand.\n%s", decided.remarks[0])
	}
	return r, nil
}

// expectSame has a case expect all that its replay has sent, in that order, and its result and saved state.
func (s *Evaluations) expectSame(ctx context.Context, tenant access.Tenant, replayed *history.Run, c *value.Object) error {
	log, err := s.readCalls(ctx, tenant, replayed)
	if err != nil {
		return err
	}
	if sent := log.asSent(); sent.Len() > 0 {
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
	c.Set("result", log.withoutIDs(decode(replayed.Result)))
	c.Set("saved", log.withoutIDs(saved))
	return nil
}

// statusExpectations expects a run to end as it did, and likewise each step that met the outside or failed.
func statusExpectations(r *history.Run) []any {
	ended := value.NewObject()
	for _, v := range r.Visits {
		s := r.Definition.Step(v.Step)
		if !dependsOnTiming(r, s) && (s.DependsOnOutside() || v.Status == run.Failed) {
			ended.Set(v.Step, string(v.Status))
		}
	}
	expect := []any{fmt.Sprintf("run.status == %q", r.Status)}
	for id, status := range ended.All() {
		expect = append(expect, fmt.Sprintf("steps%s.status == %q", template.Key(id), status))
	}
	return expect
}

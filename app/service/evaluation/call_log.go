package evaluation

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/app/service/testrun"
	"millrace/db"
)

// callLog holds all that the steps of a case's run have sent, or would have sent without their mocks.
// A call is an object of a step's rendered fields. A delay counts as a call too.
//
// A step's path is its id, after the ids of the steps whose child run it is in, as in "notify/send".
type callLog struct {
	// byStep maps a step's path to the list of its calls, in the order of its visits, items and rounds.
	byStep *value.Object
	// exits maps a step's path to the exits that its visits have taken.
	exits map[string][]workflow.Exit
	// childIDs holds the ids of the child runs, which differ each time.
	childIDs map[string]bool
}

func newCallLog() *callLog {
	return &callLog{byStep: value.NewObject(), exits: map[string][]workflow.Exit{}, childIDs: map[string]bool{}}
}

func (s *Evaluations) callsByVisit(ctx context.Context, params db.ListCallsParams) (map[int][]db.ListCallsRow, error) {
	rows, err := s.queries.ListCalls(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("read the attempts of the run %s: %w", params.RunID, err)
	}
	byVisit := map[int][]db.ListCallsRow{}
	for _, row := range rows {
		byVisit[row.Visit] = append(byVisit[row.Visit], row)
	}
	return byVisit, nil
}

func (s *Evaluations) readCalls(ctx context.Context, tenant access.Tenant, r *history.Run) (*callLog, error) {
	log := newCallLog()
	if err := s.logRun(ctx, tenant, log, r, ""); err != nil {
		return nil, err
	}
	log.byStep = log.withoutChildIDs(log.byStep).(*value.Object)
	return log, nil
}

// logRun adds the calls of a run and of its children. The paths of the run's steps start with prefix.
func (s *Evaluations) logRun(ctx context.Context, tenant access.Tenant, log *callLog, r *history.Run, prefix string) error {
	calls, err := s.callsByVisit(ctx, db.ListCallsParams{TenantID: tenant.ID, RunID: r.ID, WithInputs: true})
	if err != nil {
		return err
	}
	for _, v := range r.Visits {
		step := r.Definition.Step(v.Step)
		if dependsOnTiming(r, step) {
			continue
		}
		path := prefix + step.ID
		log.addExit(path, step, v)
		if !isLogged(step, v) {
			continue
		}
		log.addVisit(path, step, v, calls[v.Number])
		if err := s.logChildren(ctx, tenant, log, calls[v.Number], path+"/"); err != nil {
			return err
		}
	}
	return nil
}

func (s *Evaluations) logChildren(
	ctx context.Context, tenant access.Tenant, log *callLog, calls []db.ListCallsRow, prefix string,
) error {
	for _, call := range calls {
		if call.ChildID == nil {
			continue
		}
		log.childIDs[call.ChildID.String()] = true
		child, err := s.history.Run(ctx, tenant, *call.ChildID, history.Detail{})
		if err != nil {
			return fmt.Errorf("read the child run %s: %w", call.ChildID, err)
		}
		if err := s.logRun(ctx, tenant, log, child, prefix); err != nil {
			return err
		}
	}
	return nil
}

// isLogged reports whether the calls of a visit belong in the log.
func isLogged(s *workflow.Step, v history.Visit) bool {
	if v.Status == run.Skipped && !s.IsOnCycle() {
		return false
	}
	return sends(s) || s.Type.WaitsForTimer
}

// sends reports whether a step sends something outside its run.
func sends(s *workflow.Step) bool {
	return s.Type.Responds || s.DependsOnOutside() && !s.Type.WaitsForCallback
}

// dependsOnTiming reports whether it is a matter of timing how far a step got. That is so for a step that ran in
// parallel with the one that failed the run, and for a cleanup step that follows such a step.
func dependsOnTiming(r *history.Run, s *workflow.Step) bool {
	if r.Stop == nil || r.Stop.Step == "" || r.Stop.Step == workflow.ResultID {
		return false
	}
	failed := r.Definition.Step(r.Stop.Step)
	if s == failed || failed.Upstream().Has(s) {
		return false
	}
	isParallel := func(other *workflow.Step) bool {
		return other != failed && !failed.Upstream().Has(other) && !failed.Downstream().Has(other)
	}
	return isParallel(s) || slices.ContainsFunc(r.Definition.Steps, func(other *workflow.Step) bool {
		return s.Upstream().Has(other) && isParallel(other)
	})
}

func (log *callLog) addExit(path string, s *workflow.Step, v history.Visit) {
	var exit workflow.Exit
	switch {
	case v.Status == run.Completed && s.Branches() == nil:
		exit = workflow.Success
	case v.Status == run.Completed:
		exit = s.BranchExit(v.Branch)
	case v.Status == run.Failed:
		exit = workflow.Failure
	case v.Cause == run.CauseFalseIf:
		exit = workflow.Skipped
	default:
		return
	}
	if !slices.Contains(log.exits[path], exit) {
		log.exits[path] = append(log.exits[path], exit)
	}
}

func (log *callLog) addVisit(path string, s *workflow.Step, v history.Visit, rows []db.ListCallsRow) {
	calls := log.byStep.List(path)
	ranInline := false
	for _, row := range rows {
		if s.Inline != nil && row.ChildID != nil { // What counts is what its own steps send.
			ranInline = true
			continue
		}
		input := decode(value.JSON(row.Input))
		inputs, isList := input.([]any) // A foreach that was mocked as a whole has the inputs of all its items.
		if !isList {
			inputs = []any{input}
		}
		for _, fields := range inputs {
			object, _ := fields.(*value.Object)
			calls = append(calls, newCall(s, object, v.Cause == run.CauseMocked))
		}
	}
	if len(calls) > 0 || !ranInline {
		log.byStep.Set(path, calls)
	}
}

// notSent names the fields that only say how a step waits for its answer, or judges it.
var notSent = []string{"expectStatus", "response", "expectExit", "timeoutSeconds"}

// newCall makes a call of a step's rendered fields. It leaves out a field that has its default, so that the call is the
// same whether or not the default is written out.
//
// Where a case can't see what a step does, the call has what decides that instead: the names of its secrets, and the
// spec of a loop or an inline workflow that was not run.
func newCall(s *workflow.Step, fields *value.Object, mockedWhole bool) *value.Object {
	call := value.NewObject()
	for name, v := range fields.Without(notSent...).All() {
		declared, _ := field.Find(s.Type.Fields, name)
		if !isDefault(declared, v) || name == "method" {
			call.Set(name, v)
		}
	}
	if len(s.Reads.Secrets) > 0 {
		call.Set("secrets", value.List(slices.Sorted(slices.Values(s.Reads.Secrets))))
	}
	if s.Loop != nil && mockedWhole {
		call.Set("loop", s.Spec.Get("loop"))
	}
	if s.Inline != nil {
		call.Set("inline", format.WithoutPositions(s.Inline.Spec))
	}
	return call
}

func isDefault(f field.Field, v any) bool {
	if f.Kind == field.Map && !value.Truthy(v) {
		return true
	}
	return f.Default != nil && value.Identical(v, f.Default)
}

var anyUUID = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// withoutChildIDs replaces the id of each child run in a value by the stand-in for a run's id.
func (log *callLog) withoutChildIDs(v any) any {
	if len(log.childIDs) == 0 {
		return v
	}
	replace := func(id string) string {
		if log.childIDs[id] {
			return testrun.StandInRunID
		}
		return id
	}
	return value.MapText(v, func(text string) string { return anyUUID.ReplaceAllStringFunc(text, replace) })
}

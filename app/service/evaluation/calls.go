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

// callLog is all that the steps of a case's run have sent, or would have. A call is an object of a step's fields as they were filled in.
// A delay counts as a call.
type callLog struct {
	// byStep has, by a step's path, the list of its calls, in the order of its visits, items and rounds.
	byStep *value.Object
	// ways has, by a step's path, each way in which its visits have ended.
	ways map[string][]workflow.Exit
	// childIDs holds the ids of the child runs, which differ each time.
	childIDs map[string]bool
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
	log := &callLog{byStep: value.NewObject(), ways: map[string][]workflow.Exit{}, childIDs: map[string]bool{}}
	if err := s.logRun(ctx, tenant, log, r, ""); err != nil {
		return nil, err
	}
	log.byStep = log.withoutChildIDs(log.byStep).(*value.Object)
	return log, nil
}

// logRun adds the calls of a run whose steps' paths start with above, and those of its children.
func (s *Evaluations) logRun(ctx context.Context, tenant access.Tenant, log *callLog, r *history.Run, above string) error {
	calls, err := s.callsByVisit(ctx, db.ListCallsParams{TenantID: tenant.ID, RunID: r.ID, WithInputs: true})
	if err != nil {
		return err
	}
	for _, v := range r.Visits {
		step := r.Definition.Step(v.Step)
		if !isSettled(r, step) {
			continue
		}
		log.addWay(above+step.ID, step, v)
		if !sends(step) && !step.Type.WaitsForTimer || v.Status == run.Skipped && !step.IsOnCycle() {
			continue
		}
		log.addVisit(above+step.ID, step, v, calls[v.Number])
		for _, row := range calls[v.Number] {
			if row.ChildID == nil {
				continue
			}
			log.childIDs[row.ChildID.String()] = true
			child, err := s.history.Run(ctx, tenant, *row.ChildID, history.Detail{})
			if err != nil {
				return fmt.Errorf("read the child run %s: %w", row.ChildID, err)
			}
			if err := s.logRun(ctx, tenant, log, child, above+step.ID+"/"); err != nil {
				return err
			}
		}
	}
	return nil
}

func sends(s *workflow.Step) bool { return s.DependsOnOutside() && !s.Type.WaitsForCallback }

func (log *callLog) addWay(path string, s *workflow.Step, v history.Visit) {
	var way workflow.Exit
	switch {
	case v.Status == run.Completed && s.Branches() == nil:
		way = workflow.Success
	case v.Status == run.Completed:
		way = s.BranchExit(v.Branch)
	case v.Status == run.Failed:
		way = workflow.Failure
	case v.Cause == run.CauseFalseIf:
		way = workflow.Skipped
	default:
		return
	}
	if !slices.Contains(log.ways[path], way) {
		log.ways[path] = append(log.ways[path], way)
	}
}

func (log *callLog) addVisit(path string, s *workflow.Step, v history.Visit, rows []db.ListCallsRow) {
	calls, ranInline := log.byStep.List(path), false
	for _, row := range rows {
		if s.Inline != nil && row.ChildID != nil { // What counts is what its own steps send.
			ranInline = true
			continue
		}
		input := decoded(value.JSON(row.Input))
		inputs, ofAllItems := input.([]any)
		if !ofAllItems {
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
var notSent = []string{"expectStatus", "expectExit", "timeoutSeconds"}

// newCall leaves out a field that has its default, so that it is the same whether or not that is written out.
// Where the case can't see what a step does, the call has what decides it: its secrets by name, and a loop or an inline workflow that was not run.
func newCall(s *workflow.Step, fields *value.Object, mockedWhole bool) *value.Object {
	call := value.NewObject()
	for name, v := range fields.Without(notSent...).All() {
		declared, _ := field.Find(s.Type.Fields, name)
		isDefault := declared.Default != nil && value.Identical(v, declared.Default) || declared.Kind == field.Map && !value.Truthy(v)
		if !isDefault || name == "method" {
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

var anyUUID = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// withoutChildIDs puts the stand-in for a run's id in place of each child's.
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

package evaluation

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/db"
)

// recorder writes down, as mocks, what a run got from outside.
type recorder struct {
	*Evaluations
	tenant access.Tenant
	// standIns has what is peculiar to the runs that it has read, such as their ids, each followed by its stand-in.
	standIns []string
	// cookies are kept out of a case, since its file goes into repositories.
	cookies secret.Masker
	// sensitive counts the sensitive values so far.
	sensitive int
}

// source is a visit, with the run that it is in and its calls.
type source struct {
	run   *history.Run
	step  *workflow.Step
	visit history.Visit
	calls []db.ListCallsRow
}

// record adds the mocks of a run's steps, under paths that start with above.
func (rec *recorder) record(ctx context.Context, r *history.Run, mocks *value.Object, above string) error {
	rec.standIns = append(rec.standIns, rec.tests.StandIns(r)...)
	calls, err := rec.callsByVisit(ctx, db.ListCallsParams{TenantID: rec.tenant.ID, RunID: r.ID})
	if err != nil {
		return err
	}
	for _, v := range r.Visits {
		s := r.Definition.Step(v.Step)
		switch {
		case !s.DependsOnOutside():
		case v.Status == run.Completed || v.Status == run.Failed:
			if err := rec.recordVisit(ctx, source{run: r, step: s, visit: v, calls: calls[v.Number]}, mocks, above); err != nil {
				return err
			}
		case v.Cause == run.CauseFalseIf && s.IsOnCycle(): // It counts as a visit, so the later ones' mocks must move up.
			addMock(mocks, above+s.ID, filler(s))
		}
	}
	for _, s := range r.Definition.Steps {
		beside := !isSettled(r, s) && !r.Definition.Step(r.Stop.Step).Downstream().Has(s)
		if beside && s.DependsOnOutside() && !mocks.Has(above+s.ID) { // It may get further this time.
			addMock(mocks, above+s.ID, filler(s))
		}
	}
	return nil
}

func filler(s *workflow.Step) *value.Object {
	if s.Type.WaitsForDecision {
		return value.NewObject("approved", false)
	}
	return value.NewObject("output", nil)
}

func addMock(mocks *value.Object, path string, mock *value.Object) {
	if first := mocks.Object(path); first == nil {
		mocks.Set(path, mock)
	} else {
		first.Set("later", append(first.List("later"), mock))
	}
}

func (rec *recorder) recordVisit(ctx context.Context, from source, mocks *value.Object, above string) error {
	s := from.step
	if from.visit.Oversized {
		return problem.New(problem.Conflict, "This run can't be a case, because the outputs of the step %q are too large to hold. "+
			"Save a run with a shorter list.", above+s.ID)
	}
	from, err := rec.whereWorked(ctx, from)
	if err != nil {
		return err
	}
	// An inline workflow is part of the version that is tested, so its own steps are mocked.
	if child := from.inlineChild(run.Part{}); child != uuid.Nil && !s.Repeats() && !s.IsOnCycle() {
		return rec.recordChild(ctx, child, mocks, above+s.ID+"/")
	}
	mock, err := rec.mockInDetail(ctx, from)
	if err == nil && mock == nil {
		mock, err = rec.mockWhole(ctx, from)
	}
	if err != nil {
		return err
	}
	addMock(mocks, above+s.ID, mock)
	return nil
}

// whereWorked finds, for a visit that a retry has kept, the visit of an earlier run that did the work.
// It stays with the kept one if the step has been edited since, or if no more than its outcome is needed.
func (rec *recorder) whereWorked(ctx context.Context, kept source) (source, error) {
	s := kept.step
	if kept.visit.Cause != run.CauseKept || s.IsOnCycle() || s.Inline == nil && !s.Repeats() {
		return kept, nil
	}
	for _, id := range kept.run.Earlier {
		r, err := rec.history.Run(ctx, rec.tenant, id, history.Detail{})
		if err != nil {
			return kept, fmt.Errorf("read the earlier run %s: %w", id, err)
		}
		i := slices.IndexFunc(r.Visits, func(v history.Visit) bool { return v.Step == s.ID && v.Status == kept.visit.Status })
		if i < 0 || r.Visits[i].Cause == run.CauseKept {
			continue
		}
		if !value.Identical(r.Definition.Step(s.ID).Spec, s.Spec) {
			break
		}
		rec.standIns = append(rec.standIns, rec.tests.StandIns(r)...)
		calls, err := rec.callsByVisit(ctx, db.ListCallsParams{TenantID: rec.tenant.ID, RunID: id})
		return source{run: r, step: s, visit: r.Visits[i], calls: calls[r.Visits[i].Number]}, err
	}
	return kept, nil
}

// inlineChild is the run of the step's inline workflow for an item and round; uuid.Nil if there was none.
func (from source) inlineChild(part run.Part) uuid.UUID {
	i, found := slices.BinarySearchFunc(from.calls, part, func(call db.ListCallsRow, wanted run.Part) int {
		return slices.Compare([]int{call.Item, call.Round}, []int{wanted.Item, wanted.Round})
	})
	if !found || from.step.Inline == nil || from.calls[i].ChildID == nil {
		return uuid.Nil
	}
	return *from.calls[i].ChildID
}

func (rec *recorder) recordChild(ctx context.Context, id uuid.UUID, mocks *value.Object, above string) error {
	child, err := rec.history.Run(ctx, rec.tenant, id, history.Detail{})
	if err != nil {
		return fmt.Errorf("read the child run %s: %w", id, err)
	}
	return rec.record(ctx, child, mocks, above)
}

// mockWhole has one outcome stand for a visit, with all of its items and rounds.
func (rec *recorder) mockWhole(ctx context.Context, from source) (*value.Object, error) {
	output, err := rec.queries.VisitOutput(ctx, db.VisitOutputParams{TenantID: rec.tenant.ID, RunID: from.run.ID, Number: from.visit.Number})
	if err != nil {
		return nil, fmt.Errorf("read the output of %s: %w", from.step.ID, err)
	}
	mock := value.NewObject()
	if output != "" {
		mock.Set("output", rec.readOutput(value.JSON(output)))
	}
	if from.visit.Status == run.Failed {
		mock.Set("error", from.visit.Error)
	}
	return mock, nil
}

// maxDetail is the size of outputs up to which a visit's items and rounds are mocked one by one.
const maxDetail = format.MaxBytes / 2

// mockInDetail gives each item, round and inline child an outcome of its own, so that the case goes through them as the
// run did. It is nil for a visit that has none, and for one that has failed, since how far that got is a matter of timing.
func (rec *recorder) mockInDetail(ctx context.Context, from source) (*value.Object, error) {
	if !from.step.Repeats() {
		return rec.mockChild(ctx, from, run.Part{})
	}
	visit := db.PartBytesParams{TenantID: rec.tenant.ID, RunID: from.run.ID, Visit: from.visit.Number}
	size, err := rec.queries.PartBytes(ctx, visit)
	if err != nil || from.visit.Status != run.Completed || size == 0 || size > maxDetail {
		return nil, err
	}
	parts, err := rec.queries.PartOutcomes(ctx, db.PartOutcomesParams(visit))
	if err != nil {
		return nil, fmt.Errorf("read the items of %s: %w", from.step.ID, err)
	}
	// A step without a foreach has the one item 0, and a step without a loop the one round 0.
	rounds := make([][]any, from.visit.Items+1)
	for _, part := range parts {
		if from.step.Loop != nil && part.Round == 0 {
			continue // It is the outcome of all the item's rounds.
		}
		mock, err := rec.mockPart(ctx, from, part)
		if err != nil {
			return nil, err
		}
		rounds[part.Item] = append(rounds[part.Item], mock)
	}
	return joinParts(from.step, rounds), nil
}

// joinParts takes the outcomes of the rounds, by item. It is nil if an item has none, as when a retry has kept it.
func joinParts(s *workflow.Step, rounds [][]any) *value.Object {
	if s.Foreach == nil {
		return value.NewObject("rounds", rounds[0])
	}
	var items []any
	for _, ofItem := range rounds[1:] {
		switch {
		case ofItem == nil:
			return nil
		case s.Loop == nil:
			items = append(items, ofItem[0])
		default:
			items = append(items, value.NewObject("rounds", ofItem))
		}
	}
	for len(items) > 1 && value.Identical(items[len(items)-1], items[len(items)-2]) { // The last repeats anyway.
		items = items[:len(items)-1]
	}
	return value.NewObject("items", items)
}

func (rec *recorder) mockPart(ctx context.Context, from source, part db.PartOutcomesRow) (*value.Object, error) {
	mock, err := rec.mockChild(ctx, from, run.Part{Item: part.Item, Round: part.Round})
	switch {
	case err != nil || mock != nil:
		return mock, err
	case run.Status(part.Status) == run.Failed:
		return value.NewObject("error", part.Error), nil
	default:
		return value.NewObject("output", rec.readOutput(value.JSON(part.Output))), nil
	}
}

// mockChild is nil unless an inline workflow was run for the item and round.
func (rec *recorder) mockChild(ctx context.Context, from source, part run.Part) (*value.Object, error) {
	child := from.inlineChild(part)
	if child == uuid.Nil {
		return nil, nil
	}
	mocks := value.NewObject()
	return value.NewObject("mocks", mocks), rec.recordChild(ctx, child, mocks, "")
}

// readOutput gives each sensitive value a stand-in of its own. It also learns the cookies in an output, to have them masked.
func (rec *recorder) readOutput(stored value.JSON) any {
	output := value.MapText(decoded(stored), func(text string) string {
		if !secret.IsSealed(text) {
			return string(secret.Hide(value.JSON(text)))
		}
		rec.sensitive++
		return step.StandIn(strconv.Itoa(rec.sensitive))
	})
	for _, path := range [][]string{{"headers", "set-cookie"}, {"*", "headers", "set-cookie"}} {
		value.Replace(output, path, func(cookie any) any {
			if text := value.Text(cookie); !strings.HasPrefix(text, step.StandInPrefix) {
				rec.cookies.Add(text)
			}
			return nil
		})
	}
	return output
}

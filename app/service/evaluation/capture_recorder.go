package evaluation

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/db"
)

// recorder turns what a run got from outside into mocks.
type recorder struct {
	*Evaluations
	tenant access.Tenant
	// standIns holds pairs for a strings.Replacer: a text that differs between runs, such as an id, and its stand-in.
	standIns []string
	// cookies masks the cookies that the run received, since the file of a case goes into repositories.
	cookies secret.Masker
	// sensitive counts the sensitive values so far.
	sensitive int
}

// recordedVisit is a visit that is being recorded, with its run, its step and its calls.
type recordedVisit struct {
	run   *history.Run
	step  *workflow.Step
	visit history.Visit
	calls []db.ListCallsRow
}

// record adds the mocks of a run's steps, under paths that start with prefix.
func (rec *recorder) record(ctx context.Context, r *history.Run, mocks *value.Object, prefix string) error {
	rec.standIns = append(rec.standIns, rec.tests.StandIns(r)...)
	calls, err := rec.callsByVisit(ctx, db.ListCallsParams{TenantID: rec.tenant.ID, RunID: r.ID})
	if err != nil {
		return err
	}
	for _, v := range r.Visits {
		s := r.Definition.Step(v.Step)
		if !s.DependsOnOutside() {
			continue
		}
		switch {
		case v.Status == run.Completed || v.Status == run.Failed:
			from := recordedVisit{run: r, step: s, visit: v, calls: calls[v.Number]}
			if err := rec.recordVisit(ctx, from, mocks, prefix+s.ID); err != nil {
				return err
			}
		case v.Cause == run.CauseFalseIf && s.IsOnCycle():
			// A skipped visit uses up a mock too, so it needs one to keep the later visits in line with theirs.
			addMock(mocks, prefix+s.ID, emptyMock(s))
		}
	}
	// A step that ran in parallel with a failure may get further in the case's run, and must not act for real there.
	for _, s := range r.Definition.Steps {
		isParallel := dependsOnTiming(r, s) && !r.Definition.Step(r.Stop.Step).Downstream().Has(s)
		if isParallel && s.DependsOnOutside() && !mocks.Has(prefix+s.ID) {
			addMock(mocks, prefix+s.ID, emptyMock(s))
		}
	}
	return nil
}

func (rec *recorder) recordVisit(ctx context.Context, from recordedVisit, mocks *value.Object, path string) error {
	if from.visit.Oversized {
		return problem.New(problem.Conflict,
			"This run can't be a case, because the outputs of the step %q are too large to hold. "+
				"Save a run with a shorter list.", path)
	}
	from, err := rec.originalVisit(ctx, from)
	if err != nil {
		return err
	}
	// An inline workflow is part of the version that is tested, so its own steps are mocked.
	child := from.inlineChild(run.Part{})
	if child != uuid.Nil && !from.step.Repeats() && !from.step.IsOnCycle() {
		return rec.recordChild(ctx, child, mocks, path+"/")
	}
	mock, err := rec.mockInDetail(ctx, from)
	if err != nil {
		return err
	}
	if mock == nil {
		mock, err = rec.mockWhole(ctx, from)
		if err != nil {
			return err
		}
	}
	addMock(mocks, path, mock)
	return nil
}

// originalVisit finds, for a visit that a retry has kept, the visit of an earlier run that did the work. It returns
// the kept visit itself if the step has been edited since, or if only its outcome is needed.
func (rec *recorder) originalVisit(ctx context.Context, kept recordedVisit) (recordedVisit, error) {
	s := kept.step
	hasParts := s.Inline != nil || s.Repeats()
	if kept.visit.Cause != run.CauseKept || s.IsOnCycle() || !hasParts {
		return kept, nil
	}
	for _, id := range kept.run.Earlier {
		r, err := rec.history.Run(ctx, rec.tenant, id, history.Detail{})
		if err != nil {
			return recordedVisit{}, fmt.Errorf("read the earlier run %s: %w", id, err)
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
		if err != nil {
			return recordedVisit{}, err
		}
		return recordedVisit{run: r, step: s, visit: r.Visits[i], calls: calls[r.Visits[i].Number]}, nil
	}
	return kept, nil
}

// inlineChild returns the run of the step's inline workflow for an item and round, or uuid.Nil if there was none.
func (from recordedVisit) inlineChild(part run.Part) uuid.UUID {
	i, found := slices.BinarySearchFunc(from.calls, part, func(call db.ListCallsRow, wanted run.Part) int {
		return slices.Compare([]int{call.Item, call.Round}, []int{wanted.Item, wanted.Round})
	})
	if !found || from.step.Inline == nil || from.calls[i].ChildID == nil {
		return uuid.Nil
	}
	return *from.calls[i].ChildID
}

func (rec *recorder) recordChild(ctx context.Context, id uuid.UUID, mocks *value.Object, prefix string) error {
	child, err := rec.history.Run(ctx, rec.tenant, id, history.Detail{})
	if err != nil {
		return fmt.Errorf("read the child run %s: %w", id, err)
	}
	return rec.record(ctx, child, mocks, prefix)
}

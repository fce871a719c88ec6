package evaluation

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

// Start runs an evaluation on a version of its workflow or, given 0, on the latest. It returns the result's id.
func (s *Evaluations) Start(ctx context.Context, caller access.Caller, ref string, version int) (uuid.UUID, error) {
	e, err := s.catalog.Evaluation(ctx, caller.Tenant, ref)
	if err != nil {
		return uuid.Nil, err
	}
	w, err := s.workflowAt(ctx, caller.Tenant, e.Workflow, version)
	if err != nil {
		return uuid.Nil, err
	}
	if err := e.CheckRunnable(); err != nil {
		return uuid.Nil, err
	}
	if err := w.CheckRunnable(); err != nil {
		return uuid.Nil, err
	}

	result := db.InsertResultParams{
		ID:                  db.NewID(),
		TenantID:            caller.Tenant.ID,
		EvaluationID:        e.ID,
		EvaluationVersionID: e.VersionID,
		VersionID:           w.VersionID,
		StartedBy:           caller.Name,
		Needed:              casesNeeded(e.PassRate, len(e.Cases)),
	}
	runs, err := s.prepareCases(ctx, caller, e, w, &result)
	if err != nil {
		return uuid.Nil, err
	}
	err = s.engine.Transact(ctx, func(tx *engine.Tx) error {
		tx.Record(audit.NewEntry(caller, "evaluation.start", e.Name, "On version %d of %s", w.Version, w.Name))
		if err := tx.InsertResult(ctx, result); err != nil {
			return fmt.Errorf("insert the result: %w", err)
		}
		return tx.Start(ctx, runs)
	})
	if err != nil {
		return uuid.Nil, err
	}
	return result.ID, nil
}

// workflowAt returns a workflow at one of its versions or, given 0, at the latest.
func (s *Evaluations) workflowAt(ctx context.Context, tenant access.Tenant, name string, version int) (catalog.Workflow, error) {
	w, err := s.catalog.Workflow(ctx, tenant, name)
	if err != nil {
		return catalog.Workflow{}, err
	}
	return s.catalog.AtVersion(ctx, w, cmp.Or(version, w.Latest.Version))
}

// casesNeeded returns how many cases have to pass to reach a pass rate.
func casesNeeded(passRate float64, cases int) int {
	const roundingError = 1e-9 // In floating point, 0.28 of 25 is slightly more than 7.
	return int(math.Ceil(passRate*float64(cases) - roundingError))
}

// prepareCases prepares a run for each case, and adds the cases to result.
// A case whose run is refused as invalid is added with the refusal instead, and so has failed already.
func (s *Evaluations) prepareCases(
	ctx context.Context, caller access.Caller, e catalog.Evaluation, w catalog.Workflow, result *db.InsertResultParams,
) ([]*engine.Prepared, error) {
	casesVersion, err := s.casesVersionFor(ctx, caller, e, w)
	if err != nil {
		return nil, err
	}
	var runs []*engine.Prepared
	for i, c := range e.Cases {
		var runID uuid.UUID
		var refusal string
		prepared, err := s.tests.PrepareCase(ctx, caller, w, run.Case{Result: result.ID, Version: casesVersion, Index: i})
		switch {
		case problem.Is(err, problem.Invalid):
			refusal = value.Printable(err.Error())
		case err != nil:
			return nil, err
		default:
			runID = prepared.ID()
			runs = append(runs, prepared)
		}
		db.Push(&result.Names, c.Name)
		db.Push(&result.RunIds, runID)
		db.Push(&result.Refusals, refusal)
	}
	return runs, nil
}

// casesVersionFor returns the id of the version that holds an evaluation's cases, with their steps named as in w.
// That is a copy if w is an older version, and steps have been renamed since.
func (s *Evaluations) casesVersionFor(
	ctx context.Context, caller access.Caller, e catalog.Evaluation, w catalog.Workflow,
) (int64, error) {
	version, err := s.catalog.Version(ctx, caller.Tenant.ID, e.VersionID)
	if err != nil {
		return 0, err
	}
	spec, err := s.catalog.CasesFor(ctx, w, version.Spec)
	if err != nil {
		return 0, err
	}
	if value.Identical(spec, version.Spec) {
		return e.VersionID, nil
	}
	return s.catalog.StoreCases(ctx, caller, spec)
}

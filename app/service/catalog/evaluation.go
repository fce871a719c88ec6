package catalog

import (
	"context"
	"fmt"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/db"
)

// Evaluation is a saved evaluation, with the cases of its live version.
type Evaluation struct {
	Entry
	*resource.Evaluation
}

// CheckRunnable returns an error if no version of the evaluation has passed its review.
func (e Evaluation) CheckRunnable() error { return e.CheckReviewed() }

// Evaluation finds an evaluation by its id or name.
func (c *Catalog) Evaluation(ctx context.Context, tenant access.Tenant, ref string) (Evaluation, error) {
	return c.reader(tenant).evaluation(ctx, ref)
}

func (r reader) evaluation(ctx context.Context, ref string) (Evaluation, error) {
	e, err := r.get(ctx, resource.KindEvaluation, ref)
	if err != nil {
		return Evaluation{}, err
	}
	version, err := r.version(ctx, e.VersionID)
	if err != nil {
		return Evaluation{}, err
	}
	return Evaluation{Entry: e, Evaluation: version.Evaluation}, nil
}

// StoreCases stores an evaluation's spec outside its history, so that the engine can run its cases.
// It returns the id of that version, which is deleted after some days.
func (c *Catalog) StoreCases(ctx context.Context, caller access.Caller, spec *value.Object) (int64, error) {
	if err := c.queries.DeleteOldCaseCopies(ctx, caller.Tenant.ID); err != nil {
		return 0, fmt.Errorf("delete old copies of cases: %w", err)
	}
	return insertDetachedVersion(ctx, c.queries, caller, resource.KindEvaluation, spec.Text("workflow"), spec)
}

// Result sums up one run of an evaluation's cases against a version of its workflow.
type Result db.ResultSummary

// Verdict says whether a result, or one of its cases, has passed.
type Verdict string

// A verdict is Running until it is decided, and then Passed or Failed.
const (
	Running Verdict = "running"
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
)

// Verdict returns Running until every case is decided.
func (r Result) Verdict() Verdict {
	switch {
	case r.Passed+r.Failed < r.Cases:
		return Running
	case r.Passed >= r.Needed:
		return Passed
	default:
		return Failed
	}
}

// LatestResult returns the latest result of an evaluation, as it is now, against the version of a workflow that has
// the given hash. It returns nil if there is none.
func (c *Catalog) LatestResult(ctx context.Context, w Workflow, e Evaluation, hash string) (*Result, error) {
	return c.reader(w.Tenant).latestResult(ctx, w, e, hash)
}

func (r reader) latestResult(ctx context.Context, w Workflow, e Evaluation, hash string) (*Result, error) {
	row, err := r.queries.LatestResult(ctx, db.LatestResultParams{
		TenantID:       r.tenant.ID,
		EvaluationID:   e.ID,
		EvaluationHash: e.Hash,
		WorkflowID:     w.ID,
		Hash:           hash,
	})
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the latest result of %s: %w", e.Name, err)
	}
	return new(Result(row)), nil
}

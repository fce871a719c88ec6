package evaluation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/live"
	"millrace/db"
)

// Report is a result with its cases.
type Report struct {
	catalog.Result
	CaseResults []CaseResult
}

// CaseResult is the outcome of one case.
type CaseResult struct {
	Name    string
	Verdict catalog.Verdict
	// Run is uuid.Nil if no run could start.
	Run uuid.UUID
	// Remarks say why the case failed, or what its judge said.
	Remarks []string
	Took    time.Duration
}

// Report reads a result, once it has ended or the wait is over.
func (s *Evaluations) Report(ctx context.Context, tenant access.Tenant, id uuid.UUID, wait time.Duration) (Report, error) {
	var row db.ResultSummary
	err := s.waiter.Until(ctx, live.RunChanged(id), wait, func() (ended bool, err error) {
		row, err = s.queries.GetResult(ctx, db.GetResultParams{TenantID: tenant.ID, ID: id})
		if err != nil {
			return false, fmt.Errorf("read the result: %w", err)
		}
		return catalog.Result(row).Verdict() != catalog.Running, nil
	})
	if db.IsNoRows(err) {
		return Report{}, problem.New(problem.NotFound, "There is no such result. Check the id.")
	}
	if err != nil {
		return Report{}, err
	}
	reports, err := s.reportsOf(ctx, tenant, []db.ResultSummary{row})
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// Reports returns a page of an evaluation's results, newest first.
func (s *Evaluations) Reports(
	ctx context.Context, tenant access.Tenant, e catalog.Entry, page paging.Request,
) (paging.Page[Report], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Report]{}, err
	}
	params := db.ListResultsParams{TenantID: tenant.ID, EvaluationID: e.ID, Before: before, Count: page.Fetch()}
	rows, err := s.queries.ListResults(ctx, params)
	if err != nil {
		return paging.Page[Report]{}, fmt.Errorf("list results: %w", err)
	}
	reports, err := s.reportsOf(ctx, tenant, rows)
	if err != nil {
		return paging.Page[Report]{}, err
	}
	return paging.Cut(page, reports, func(r Report) any { return r.ID }), nil
}

// reportsOf reads the cases of some results.
func (s *Evaluations) reportsOf(ctx context.Context, tenant access.Tenant, results []db.ResultSummary) ([]Report, error) {
	reports := make([]Report, len(results))
	ids := make([]uuid.UUID, len(results))
	for i, result := range results {
		reports[i].Result = catalog.Result(result)
		ids[i] = result.ID
	}
	rows, err := s.queries.ListVerdicts(ctx, db.ListVerdictsParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return nil, fmt.Errorf("list verdicts: %w", err)
	}
	for _, row := range rows {
		report := &reports[slices.Index(ids, row.ResultID)]
		report.CaseResults = append(report.CaseResults, CaseResult{
			Name:    row.Name,
			Verdict: verdictOf(row.Passed),
			Run:     db.IDOrNil(row.RunID),
			Remarks: row.Remarks,
			Took:    workflow.Seconds(row.Seconds),
		})
	}
	return reports, nil
}

func verdictOf(passed *bool) catalog.Verdict {
	switch {
	case passed == nil:
		return catalog.Running
	case *passed:
		return catalog.Passed
	default:
		return catalog.Failed
	}
}

package api

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
)

// Result is the outcome of an evaluation on one version of its workflow.
type Result struct {
	ID                uuid.UUID       `json:"id"`
	Evaluation        string          `json:"evaluation"`
	EvaluationVersion int             `json:"evaluationVersion"`
	Workflow          string          `json:"workflow"`
	Version           int             `json:"version"`
	Hash              string          `json:"hash"`
	Status            catalog.Verdict `json:"status" enum:"running,passed,failed"`
	Passed            int             `json:"passed"`
	Needed            int             `json:"needed" doc:"How many cases have to pass."`
	StartedBy         string          `json:"startedBy"`
	StartedAt         time.Time       `json:"startedAt"`
	Cases             []CaseResult    `json:"cases" nullable:"false"`
}

// CaseResult is the outcome of one case.
type CaseResult struct {
	Name    string          `json:"name"`
	Status  catalog.Verdict `json:"status" enum:"running,passed,failed"`
	Run     *string         `json:"run"`
	Remarks []string        `json:"remarks" nullable:"false" doc:"Why it failed, with the values that were seen, or what its judge said."`
}

func newResult(r evaluation.Report) Result {
	return Result{
		ID:                r.ID,
		Evaluation:        r.Evaluation,
		EvaluationVersion: r.EvaluationVersion,
		Workflow:          r.Workflow,
		Version:           r.Version,
		Hash:              r.Hash,
		Status:            r.Verdict(),
		Passed:            r.Passed,
		Needed:            r.Needed,
		StartedBy:         r.StartedBy,
		StartedAt:         r.StartedAt,
		Cases:             convertAll(r.CaseResults, newCaseResult),
	}
}

func newCaseResult(c evaluation.CaseResult) CaseResult {
	return CaseResult{Name: c.Name, Status: c.Verdict, Run: idOrNull(c.Run), Remarks: c.Remarks}
}

// EvaluationPath is the path of a call about one evaluation.
type EvaluationPath struct {
	Name string `path:"name" doc:"The evaluation's name or id."`
}

type evaluateInput struct {
	EvaluationPath
	Version int `query:"version" doc:"The workflow's; by default its latest."`
}

type resultListInput struct {
	EvaluationPath
	Paging
}

// Capture names the case that a run is saved as, and the evaluation that it is added to.
type Capture struct {
	Evaluation string `json:"evaluation,omitempty" doc:"It is created if need be. By default the workflow's name, with -cases after it."`
	Name       string `json:"name,omitempty" doc:"The case's."`
}

type captureInput struct {
	IDPath
	Body *Capture
}

func (s *server) evaluationRoutes() {
	const path = "/evaluations/{name}/results"
	handle(s, route{
		id:         "evaluate",
		method:     http.MethodPost,
		path:       path,
		permission: access.Write,
		status:     http.StatusAccepted,
		summary:    "Run an evaluation on a version of its workflow",
	}, s.evaluate)
	handle(s, route{
		id:         "list-results",
		method:     http.MethodGet,
		path:       path,
		permission: access.Read,
		summary:    "List an evaluation's results",
	}, s.listResults)
	handle(s, route{
		id:         "get-result",
		method:     http.MethodGet,
		path:       "/results/{id}",
		permission: access.Read,
		summary:    "Read a result, at once or when it has ended",
	}, s.getResult)
	handle(s, route{
		id:         "save-case",
		method:     http.MethodPost,
		path:       "/runs/{id}/case",
		permission: access.Write,
		summary:    "Add a run to an evaluation, as a case",
	}, s.saveCase)
}

func (s *server) evaluate(ctx context.Context, caller access.Caller, in *evaluateInput) (Result, error) {
	id, err := s.Evaluations.Start(ctx, caller, in.Name, in.Version)
	if err != nil {
		return Result{}, err
	}
	report, err := s.Evaluations.Report(ctx, caller.Tenant, id, 0)
	if err != nil {
		return Result{}, err
	}
	return newResult(report), nil
}

func (s *server) listResults(ctx context.Context, caller access.Caller, in *resultListInput) (List[Result], error) {
	entry, err := s.Catalog.Get(ctx, caller.Tenant, resource.KindEvaluation, in.Name)
	if err != nil {
		return List[Result]{}, err
	}
	page, err := s.Evaluations.Reports(ctx, caller.Tenant, entry, in.page())
	if err != nil {
		return List[Result]{}, err
	}
	return newList(page, newResult), nil
}

func (s *server) getResult(_ context.Context, caller access.Caller, in *waitInput) (Result, error) {
	wait, err := in.duration()
	if err != nil {
		return Result{}, err
	}
	var report evaluation.Report
	err = s.whileAuthorized(in.request, caller, func(ctx context.Context) (err error) {
		report, err = s.Evaluations.Report(ctx, caller.Tenant, in.id(), wait)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return newResult(report), nil
}

func (s *server) saveCase(ctx context.Context, caller access.Caller, in *captureInput) (SavedWorkflow, error) {
	var where Capture
	if in.Body != nil {
		where = *in.Body
	}
	return newSavedWorkflow(s.Evaluations.Capture(ctx, caller, in.id(), where.Evaluation, where.Name))
}

// Package evaluation runs a workflow's cases, and keeps what came of them. Each
// case is a test run of the engine's, and is decided by a job that its end enqueues.
package evaluation

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"millrace/app/adapter/agent"
	"millrace/app/service/history"
	"millrace/app/service/testrun"

	"github.com/google/uuid"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/live"
	"millrace/db"
)

// verdictAlarm says that the run of a case has ended.
const verdictAlarm engine.AlarmKind = "verdict"

// Config is what Evaluations is made of.
type Config struct {
	Pool *pgxpool.Pool
	// Engine must not have been started.
	Engine  *engine.Engine
	History *history.History
	Catalog *catalog.Catalog
	Tests   *testrun.Tests
	Agents  agent.Standalone
	Waiter  live.Waiter
	// Env is what templates read as env.
	Env *value.Object
}

// Evaluations starts cases, gives them their verdicts, and saves runs as new cases.
type Evaluations struct {
	queries *db.Queries
	engine  *engine.Engine
	history *history.History
	catalog *catalog.Catalog
	tests   *testrun.Tests
	agents  agent.Standalone
	waiter  live.Waiter
	env     *value.Object
}

// New returns the evaluations of an engine's workflows, and has the engine tell it when a case ends.
func New(config Config) *Evaluations {
	s := &Evaluations{
		queries: db.New(config.Pool),
		engine:  config.Engine,
		history: config.History,
		catalog: config.Catalog,
		tests:   config.Tests,
		agents:  config.Agents,
		waiter:  config.Waiter,
		env:     config.Env,
	}
	s.engine.OnRunEvent(askForVerdict)
	s.engine.HandleAlarms(engine.AlarmHandler{Kind: verdictAlarm, Workers: 20, Handle: s.giveVerdict, KeepsRun: true})
	return s
}

// askForVerdict is an engine.RunHook.
func askForVerdict(tx *engine.Tx, event engine.RunEvent) {
	if event.State.Status.Ended() && event.IsRoot() && event.Meta.Case() != nil {
		tx.SetAlarmNow(engine.Alarm{For: verdictAlarm, Tenant: event.Tenant, Run: event.RunID})
	}
}

// Report is a result with its cases.
type Report struct {
	catalog.Result
	Lines []Line
}

// Line is one case of a result. Run is uuid.Nil if none could start.
type Line struct {
	Name    string
	Verdict catalog.Verdict
	Run     uuid.UUID
	// Remarks say why it failed, or what its judge said.
	Remarks []string
	Took    time.Duration
}

// Start runs an evaluation on a version of its workflow or, given 0, on the latest. It returns the result's id.
func (s *Evaluations) Start(ctx context.Context, caller access.Caller, ref string, version int) (uuid.UUID, error) {
	e, w, err := s.subject(ctx, caller.Tenant, ref, version)
	if err != nil {
		return uuid.Nil, err
	}
	row := db.InsertResultParams{
		ID: db.NewID(), TenantID: caller.Tenant.ID, EvaluationID: e.ID, EvaluationVersionID: e.VersionID, VersionID: w.VersionID, StartedBy: caller.Name,
		Needed: int(math.Ceil(e.PassRate*float64(len(e.Cases)) - 1e-9)), // 0.28 of 25 is a hair above 7.
	}
	cases, err := s.casesFor(ctx, caller, e, w)
	if err != nil {
		return uuid.Nil, err
	}
	var runs []*engine.Prepared
	for i, c := range e.Cases {
		id, refusal := uuid.Nil, ""
		switch p, err := s.tests.PrepareCase(ctx, caller, w, run.Case{Result: row.ID, Version: cases, Index: i}); {
		case problem.Is(err, problem.Invalid):
			refusal = value.Printable(err.Error())
		case err != nil:
			return uuid.Nil, err
		default:
			id, runs = p.ID(), append(runs, p)
		}
		row.Names, row.RunIds, row.Refusals = append(row.Names, c.Name), append(row.RunIds, id), append(row.Refusals, refusal)
	}
	return row.ID, s.engine.Transact(ctx, func(tx *engine.Tx) error {
		tx.Record(audit.NewEntry(caller, "evaluation.start", e.Name, "On version %d of %s", w.Version, w.Name))
		return cmp.Or(tx.InsertResult(ctx, row), tx.Start(ctx, runs))
	})
}

// casesFor returns the version that holds an evaluation's cases, with their steps named as w has them.
// That is a copy if w is an older version, and steps have been renamed since.
func (s *Evaluations) casesFor(ctx context.Context, caller access.Caller, e catalog.Evaluation, w catalog.Workflow) (versionID int64, _ error) {
	version, err := s.catalog.Version(ctx, caller.Tenant.ID, e.VersionID)
	if err != nil {
		return 0, err
	}
	spec, err := s.catalog.CasesFor(ctx, w, version.Spec)
	if err != nil || value.Identical(spec, version.Spec) {
		return e.VersionID, err
	}
	return s.catalog.StoreCases(ctx, caller, spec)
}

func (s *Evaluations) subject(ctx context.Context, tenant access.Tenant, ref string, version int) (e catalog.Evaluation, w catalog.Workflow, err error) {
	if e, err = s.catalog.Evaluation(ctx, tenant, ref); err == nil {
		w, err = s.catalog.Workflow(ctx, tenant, e.Workflow)
	}
	if err == nil {
		w, err = s.catalog.AtVersion(ctx, w, cmp.Or(version, w.Latest.Version))
	}
	return e, w, cmp.Or(err, e.CheckRunnable(), w.CheckRunnable())
}

// Report reads a result, once it has ended or the wait is over.
func (s *Evaluations) Report(ctx context.Context, tenant access.Tenant, id uuid.UUID, wait time.Duration) (Report, error) {
	var row db.ResultSummary
	err := s.waiter.Until(ctx, live.RunChanged(id), wait, func() (_ bool, err error) {
		row, err = s.queries.GetResult(ctx, db.GetResultParams{TenantID: tenant.ID, ID: id})
		return catalog.Result(row).Verdict() != catalog.Running, err
	})
	if db.IsNoRows(err) {
		return Report{}, problem.New(problem.NotFound, "There is no such result. Check the id.")
	}
	reports, linesErr := s.withLines(ctx, tenant, []db.ResultSummary{row})
	return reports[0], cmp.Or(err, linesErr)
}

// Reports returns a page of an evaluation's, newest first.
func (s *Evaluations) Reports(ctx context.Context, tenant access.Tenant, e catalog.Entry, page paging.Request) (paging.Page[Report], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Report]{}, err
	}
	rows, err := s.queries.ListResults(ctx, db.ListResultsParams{TenantID: tenant.ID, EvaluationID: e.ID, Before: before, Count: page.Fetch()})
	reports, linesErr := s.withLines(ctx, tenant, rows)
	return paging.Cut(page, reports, func(r Report) any { return r.ID }), cmp.Or(err, linesErr)
}

func (s *Evaluations) withLines(ctx context.Context, tenant access.Tenant, rows []db.ResultSummary) ([]Report, error) {
	reports, ids := make([]Report, len(rows)), make([]uuid.UUID, len(rows))
	for i, row := range rows {
		reports[i].Result, ids[i] = catalog.Result(row), row.ID
	}
	verdicts, err := s.queries.ListVerdicts(ctx, db.ListVerdictsParams{TenantID: tenant.ID, Ids: ids})
	for _, v := range verdicts {
		line := Line{v.Name, catalog.Running, *cmp.Or(v.RunID, &uuid.Nil), v.Remarks, workflow.Seconds(v.Seconds)}
		if v.Passed != nil && *v.Passed {
			line.Verdict = catalog.Passed
		} else if v.Passed != nil {
			line.Verdict = catalog.Failed
		}
		r := &reports[slices.Index(ids, v.ResultID)]
		r.Lines = append(r.Lines, line)
	}
	return reports, err
}

// Of lists a workflow's evaluations.
func (s *Evaluations) Of(ctx context.Context, w catalog.Workflow) (all []catalog.Evaluation, _ error) {
	users, err := s.catalog.UsersOf(ctx, w.Tenant, w.Entry)
	for _, user := range users {
		if user.Kind == resource.KindEvaluation && err == nil {
			var e catalog.Evaluation
			e, err = s.catalog.Evaluation(ctx, w.Tenant, user.Name)
			all = append(all, e)
		}
	}
	return all, err
}

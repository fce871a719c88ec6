// Package evaluation runs a workflow's cases and stores their results. Each case is a test run of the engine's.
// When that run ends, an alarm compares it with what the case expects, and gives the case its verdict.
//
// A case can also be captured from a real run. It then mocks all that the run got from outside, and expects
// the same calls in the same order.
package evaluation

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/agent"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/history"
	"millrace/app/service/live"
	"millrace/app/service/testrun"
	"millrace/db"
)

// verdictAlarm says that the run of a case has ended.
const verdictAlarm engine.AlarmKind = "verdict"

// Config holds what Evaluations depends on.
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

// askForVerdict is the engine.RunHook that sets a verdictAlarm when the run of a case ends.
func askForVerdict(tx *engine.Tx, event engine.RunEvent) {
	if event.State.Status.Ended() && event.IsRoot() && event.Meta.Case() != nil {
		tx.SetAlarmNow(engine.Alarm{For: verdictAlarm, Tenant: event.Tenant, Run: event.RunID})
	}
}

// ForWorkflow lists the evaluations that test a workflow.
func (s *Evaluations) ForWorkflow(ctx context.Context, w catalog.Workflow) ([]catalog.Evaluation, error) {
	users, err := s.catalog.UsersOf(ctx, w.Tenant, w.Entry)
	if err != nil {
		return nil, err
	}
	var all []catalog.Evaluation
	for _, user := range users {
		if user.Kind != resource.KindEvaluation {
			continue
		}
		e, err := s.catalog.Evaluation(ctx, w.Tenant, user.Name)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

package evaluation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/engine"
	"millrace/app/service/history"
	"millrace/app/service/live"
	"millrace/db"
)

// verdict is the decision on one case.
type verdict struct {
	passed bool
	// remarks say why the case failed. A case that passed may have doubts here, and what its judge said.
	remarks []string
}

// giveVerdict handles a verdictAlarm: it decides the case whose run has ended. Doing so twice changes nothing.
func (s *Evaluations) giveVerdict(ctx context.Context, alarm engine.Alarm, _ time.Time) error {
	r, err := s.history.Run(ctx, alarm.Tenant, alarm.Run, history.WithData)
	if problem.Is(err, problem.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if r.Case().Result == uuid.Nil { // It is the replay of a run that is being captured.
		return nil
	}
	decided, err := s.decide(ctx, alarm.Tenant, r)
	if problem.Is(err, problem.NotFound) || db.IsNoRows(err) { // The evaluation was deleted, and the result with it.
		return nil
	}
	if err != nil {
		return err
	}

	params := db.SetVerdictParams{
		ResultID: r.Case().Result,
		Number:   r.Case().Index,
		Passed:   decided.passed,
		Remarks:  make([]string, len(decided.remarks)),
		Seconds:  r.FinishedAt.Sub(r.StartedAt).Seconds(),
	}
	for i, remark := range decided.remarks {
		params.Remarks[i] = value.Printable(remark)
	}
	return s.engine.Transact(ctx, func(tx *engine.Tx) error {
		if err := tx.SetVerdict(ctx, params); err != nil {
			return fmt.Errorf("store the verdict: %w", err)
		}
		return live.Send(ctx, tx.Queries, live.RunChanged(params.ResultID), live.RunsChanged(alarm.Tenant.ID))
	})
}

// decide compares a run that has ended with its case. The case's judge is asked only if all else holds.
func (s *Evaluations) decide(ctx context.Context, tenant access.Tenant, r *history.Run) (verdict, error) {
	version, err := s.catalog.Version(ctx, tenant.ID, r.Case().Version)
	if err != nil {
		return verdict{}, err
	}
	c := version.Evaluation.Cases[r.Case().Index]
	if r.Status != run.Completed && !expectsFailure(c, r.Stop) {
		return verdict{remarks: []string{r.Stop.String()}}, nil
	}
	data, err := s.runData(ctx, tenant, r, c)
	if err != nil {
		return verdict{}, err
	}
	log, err := s.readCalls(ctx, tenant, r)
	if err != nil {
		return verdict{}, err
	}

	unmet, doubts := checkExpectations(c.Expect, data)
	faults := slices.Concat(
		compareOutcome(c, data, log),
		compareSent(c.Sent, data.Object("steps"), log),
		unmet,
		compareOrder(c, r.Definition, log),
	)
	if len(faults) > 0 {
		return verdict{remarks: append(faults, doubts...)}, nil
	}
	if c.Judge == "" {
		return verdict{passed: true, remarks: doubts}, nil
	}
	passed, reason, err := s.askJudge(ctx, tenant, version.Evaluation.Model, c.Judge, data)
	if err != nil {
		return verdict{}, err
	}
	return verdict{passed: passed, remarks: append(doubts, reason)}, nil
}

// runData returns the roots that a case's expectations read, which are also what its judge is shown.
func (s *Evaluations) runData(
	ctx context.Context, tenant access.Tenant, r *history.Run, c *resource.Case,
) (*value.Object, error) {
	steps := value.NewObject()
	latestVisit := map[string]int{}
	for _, v := range r.Visits {
		record := value.NewObject("status", string(v.Status))
		if v.Output != "" {
			record.Set("output", decode(v.Output))
		}
		if v.Error != "" {
			record.Set("error", v.Error)
		}
		steps.Set(v.Step, record)
		latestVisit[v.Step] = v.Number
	}
	for id, visit := range latestVisit {
		if !mayReadInput(c, id) {
			continue
		}
		params := db.ListCallsParams{TenantID: tenant.ID, RunID: r.ID, Visit: visit, WithInputs: true}
		calls, err := s.callsByVisit(ctx, params)
		if err != nil {
			return nil, err
		}
		setInput(steps.Object(id), r.Definition.Step(id), calls[visit])
	}
	saved, err := s.history.StateToSave(ctx, tenant, r)
	if err != nil {
		return nil, err
	}
	return value.NewObject(
		"saved", saved,
		"vars", r.Definition.Variables,
		"inputs", decode(r.Inputs),
		"result", decode(r.Result),
		"run", value.NewObject("status", string(r.Status), "error", r.Stop.String()),
		"steps", steps,
	), nil
}

// mayReadInput reports whether a case may look at a step's input, which takes a query to read.
func mayReadInput(c *resource.Case, stepID string) bool {
	if c.Judge != "" || c.Sent.Object(stepID) != nil {
		return true
	}
	return expectsOf(c, func(path []string) bool { return len(path) > 1 && path[1] == stepID })
}

// setInput adds a visit's rendered fields to its step's record. For a loop they are those of its first round,
// and for a foreach they are a list.
func setInput(record *value.Object, step *workflow.Step, calls []db.ListCallsRow) {
	for _, call := range calls {
		if call.Round > 1 {
			continue
		}
		input := decode(value.JSON(call.Input))
		if step.Foreach != nil && call.Item > 0 {
			input = append(record.List("input"), input)
		}
		record.Set("input", input)
	}
}

// decode reads stored JSON. That was written by value.Encode, so it can't be malformed.
func decode(j value.JSON) any {
	v, _ := j.Value()
	return v
}

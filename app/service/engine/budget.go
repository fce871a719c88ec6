package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
)

// Allowance is the budget of a run, which covers all the runs below it too.
type Allowance struct {
	Run uuid.UUID `json:"run"`
	workflow.Budget
}

// allowances are those that bind a run.
func (l Lineage) allowances(id uuid.UUID, def *workflow.Definition) []Allowance {
	if def.Budget == (workflow.Budget{}) {
		return l.Allowances
	}
	return slices.Concat(l.Allowances, []Allowance{{id, def.Budget}})
}

func unpriced(m llm.Model) error {
	return problem.New(problem.Conflict, "The run has a budget in USD, and the price of %s (the model %q) is not known. Give a Model with that id a price, or set the budget in tokens.", m.ID, m.Name)
}

// proceed reads the run again before each call of a turn, since that may go on for long.
func (j *job) proceed(ctx context.Context, model *llm.Model) error {
	now, err := j.confirm(ctx, j.target)
	if err == nil && (now == nil || now.visit.Halted) {
		return agent.ErrHalted
	} else if err != nil || model == nil {
		return err
	}
	inUSD := slices.ContainsFunc(j.lineage.allowances(j.RunID, j.def), func(a Allowance) bool { return a.USD > 0 })
	if inUSD && model.Price == nil {
		return run.WithCause(run.CauseUntried, unpriced(*model))
	}
	return j.checkBudgets(ctx)
}

// checkBudgets returns an error with a cause if a budget that binds the run is spent.
func (j *job) checkBudgets(ctx context.Context) error {
	for _, a := range j.lineage.allowances(j.RunID, j.def) {
		_, state, err := j.readState(ctx, a.Run)
		if err != nil {
			return err
		}
		spent := a.Spent(state.Usage)
		if spent == "" {
			continue
		}
		refusal := problem.New(problem.Conflict, "the run's budget is spent: %s. Raise settings.budget, or retry the run to go on with a new one", spent)
		if a.Run != j.RunID {
			refusal = problem.New(problem.Conflict, "the budget of the run %s, which this one is part of, is spent: %s", a.Run, spent)
		}
		return run.WithCause(run.CauseUntried, refusal)
	}
	return nil
}

// admit refuses a run that has no model to ask, or can't keep count of its budget. Any other fault is its step's to report.
func (e *Engine) admit(ctx context.Context, l Launch, def *workflow.Definition, inUSD bool) error {
	inUSD, seen := inUSD || def.Budget.USD > 0, map[agent.Selector]bool{}
	for _, s := range def.Steps {
		if s.Inline != nil {
			if err := e.admit(ctx, l, s.Inline, inUSD); err != nil {
				return err
			}
		}
		if !s.Type.UsesModel || seen[step.Selector(s)] {
			continue
		}
		seen[step.Selector(s)] = true
		models, err := step.Selector(s).Resolve(ctx, e.lookup(l.Workflow.Tenant.ID, time.Time{}, l.lineage.Test), e.Models)
		if errors.Is(err, agent.ErrNoModel) {
			return err
		}
		if i := slices.IndexFunc(models, func(m llm.Model) bool { return m.Price == nil }); inUSD && i >= 0 {
			return unpriced(models[i])
		}
	}
	return nil
}

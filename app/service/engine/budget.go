package engine

import (
	"context"
	"errors"
	"slices"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
)

func errUnpriced(m llm.Model) error {
	return problem.New(problem.Conflict, "The run has a budget in USD, and the price of %s (the model %q) is not known. "+
		"Give a Model with that id a price, or set the budget in tokens.", m.ID, m.Name)
}

// checkModels refuses a run that has no model to ask, or that could not keep count of a budget in USD.
// Any other fault is left for its step to report.
func (e *Engine) checkModels(ctx context.Context, def *workflow.Definition, lookup resource.Lookup, hasUSDBudget bool) error {
	hasUSDBudget = hasUSDBudget || def.Budget.USD > 0
	checked := map[agent.Selector]bool{}
	for _, s := range def.Steps {
		if s.Inline != nil {
			if err := e.checkModels(ctx, s.Inline, lookup, hasUSDBudget); err != nil {
				return err
			}
		}
		if !s.Type.UsesModel {
			continue
		}
		selector := step.Selector(s)
		if checked[selector] {
			continue
		}
		checked[selector] = true
		models, err := selector.Resolve(ctx, lookup, e.config.Models)
		if errors.Is(err, agent.ErrNoModel) {
			return err
		}
		unpriced := slices.IndexFunc(models, func(m llm.Model) bool { return m.Price == nil })
		if hasUSDBudget && unpriced >= 0 {
			return errUnpriced(models[unpriced])
		}
	}
	return nil
}

// checkBudgets returns an error that has a run.Cause if a budget which binds the run is spent.
func (j *job) checkBudgets(ctx context.Context) error {
	for _, budget := range j.meta.Budgets(j.RunID, j.def) {
		owner, err := j.engine.readSnapshot(ctx, budget.Run)
		if err != nil {
			return err
		}
		spent := budget.Exhausted(owner.state.Usage)
		if spent == "" {
			continue
		}
		if budget.Run == j.RunID {
			return run.WithCause(run.CauseUntried, problem.New(problem.Conflict,
				"the run's budget is spent: %s. Raise settings.budget, or retry the run to go on with a new one", spent))
		}
		return run.WithCause(run.CauseUntried, problem.New(problem.Conflict,
			"the budget of the run %s, which this one is part of, is spent: %s", budget.Run, spent))
	}
	return nil
}

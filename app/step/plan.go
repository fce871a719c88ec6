package step

import (
	"context"
	"fmt"

	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

// Plan tests the step's if, and renders the list of its foreach.
func (a Attempt) Plan(ctx context.Context) (run.Trace, run.Outcome) { return a.perform(ctx, plan) }

func plan(_ context.Context, x *execution) (run.Outcome, error) {
	if x.Step.If != nil {
		if holds, err := x.Step.If.Template().Holds(x.scope); err != nil {
			return nil, fmt.Errorf("its condition: %w", err)
		} else if !holds {
			return run.Skip{}, nil
		}
	}
	if x.Step.Foreach == nil {
		return run.Planned{}, nil
	}
	x.scope.Strict = true // A list that is missing is an error either way, and this one names the path.
	rendered, err := x.Step.Foreach.Value(x.scope)
	list, isList := rendered.([]any)
	switch {
	case err != nil:
		return nil, fmt.Errorf("foreach: %w", err)
	case !isList:
		return nil, fmt.Errorf("foreach needs a list, and got %s; | default([]) allows for none, and | fromjson reads JSON text", value.Describe(rendered))
	case len(list) > workflow.MaxItems:
		return nil, fmt.Errorf("foreach got %d items, and the limit is %d; work through the list in parts", len(list), workflow.MaxItems)
	}
	items := make([]run.Item, len(list))
	for i, item := range list {
		items[i].Value = value.Encode(item)
	}
	return run.Planned{Items: items}, nil
}

// Check tests a loop's until against the round's output, and hands that output back.
func (a Attempt) Check(ctx context.Context) (run.Trace, run.Outcome) {
	return a.perform(ctx, func(_ context.Context, x *execution) (run.Outcome, error) {
		holds, err := x.Step.Loop.Until.Template().Holds(x.scope)
		if err != nil {
			return nil, fmt.Errorf("until, after round %d: %w", x.Data.Round, err)
		}
		return x.done(x.Data.Output, run.Branch(holds))
	})
}

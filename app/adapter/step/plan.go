package step

import (
	"context"
	"fmt"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Plan tests the step's if, and renders the list of its foreach.
func (a Attempt) Plan(ctx context.Context) (run.Trace, run.Outcome) { return a.perform(ctx, plan) }

func plan(_ context.Context, x *execution) (run.Outcome, error) {
	if x.Step.If != nil {
		holds, err := x.Step.If.Template().Holds(x.scope)
		if err != nil {
			return nil, fmt.Errorf("its condition: %w", err)
		}
		if !holds {
			return run.Skip{}, nil
		}
	}
	if x.Step.Foreach == nil {
		return run.Planned{}, nil
	}

	x.scope.Strict = true // A missing list is an error either way, and a strict scope names the path in it.
	rendered, err := x.Step.Foreach.Value(x.scope)
	if err != nil {
		return nil, fmt.Errorf("foreach: %w", err)
	}
	list, isList := rendered.([]any)
	if !isList {
		const message = "foreach needs a list, and got %s; | default([]) allows for none, and | fromjson reads JSON text"
		return nil, fmt.Errorf(message, value.Describe(rendered))
	}
	if len(list) > workflow.MaxItems {
		const message = "foreach got %d items, and the limit is %d; work through the list in parts"
		return nil, fmt.Errorf(message, len(list), workflow.MaxItems)
	}
	items := make([]run.Item, len(list))
	for i, item := range list {
		items[i].Value = value.Encode(item)
	}
	return run.Planned{Items: items}, nil
}

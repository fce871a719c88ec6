package step

import (
	"context"
	"fmt"
	"strings"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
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

// Check tests whether a loop is over, and hands the round's output back or, at the end, all that was collected.
// round reads the output of an earlier one.
func (a Attempt) Check(round func(context.Context, int) (any, error)) func(context.Context) (run.Trace, run.Outcome) {
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		return a.perform(ctx, func(ctx context.Context, x *execution) (_ run.Outcome, err error) {
			loop := x.Step.Loop
			over := x.Data.Round == loop.MaxRounds
			if loop.Until != nil {
				if over, err = loop.Until.Template().Holds(x.scope); err != nil {
					return nil, fmt.Errorf("until, after round %d: %w", x.Data.Round, err)
				}
			}
			done := run.Done{Output: value.Encode(x.Data.Output), Branch: run.Branch(over)}
			if loop.Collect != nil && over {
				done.Output, err = x.collectAll(ctx, round)
			} else if loop.Collect != nil {
				_, err = x.collect() // A mistake should show on the first page, not after the last.
			}
			return done, err
		})
	}
}

func (a Attempt) collect() ([]any, error) {
	scope := a.hidden(masked).scope()
	scope.Strict = true
	rendered, err := a.Step.Loop.Collect.Value(scope)
	list, isList := rendered.([]any)
	switch {
	case err != nil:
		return nil, fmt.Errorf("collect, after round %d: %w", a.Data.Round, err)
	case !isList && rendered != nil:
		return nil, fmt.Errorf("collect needs a list, and got %s after round %d; put a single value in brackets", value.Describe(rendered), a.Data.Round)
	default:
		return list, nil
	}
}

// collectAll goes through the rounds once more, one at a time, so that nothing but their outputs has to be stored.
func (a Attempt) collectAll(ctx context.Context, round func(context.Context, int) (any, error)) (_ value.JSON, err error) {
	var joined []byte
	last := a.Data.Round
	for a.Data.Round = 1; a.Data.Round <= last; a.Data.Round++ {
		a.Data.Last = a.Data.Output
		if a.Data.Output, err = round(ctx, a.Data.Round); err != nil {
			return "", err
		}
		list, err := a.collect()
		for _, item := range list {
			joined = append(append(joined, ','), value.Encode(item)...)
		}
		if err != nil {
			return "", err
		} else if len(joined) >= value.MaxBytes {
			return "", fmt.Errorf("by round %d, collect has more than the limit of %d MiB; collect less of each item, or take fewer pages in one run", a.Data.Round, value.MaxBytes>>20)
		}
	}
	return value.JSON("[" + strings.TrimPrefix(string(joined), ",") + "]"), nil
}

package step

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

// executeEnding renders a run's result, if the workflow has its own, and the state that it saves.
func executeEnding(_ context.Context, x *execution) (_ run.Outcome, err error) {
	var done run.Done
	if result := x.Step.Templates["result"]; result != nil {
		v, err := x.measured(result)
		if err == nil {
			done.Output, err = x.encode(v)
		}
		if err != nil {
			return nil, err
		}
	}
	rendered, err := x.measured(x.Step.Templates["saveState"])
	if err != nil {
		return nil, fmt.Errorf("saveState: %w", err)
	}
	all, _ := rendered.(*value.Object)
	if saves := all.Without(slices.DeleteFunc(all.Keys(), func(key string) bool { return all.Get(key) != nil })...); saves.Len() > 0 {
		x.rendered.Set("saveState", saves)
		done.Saves = value.Encode(saves)
	}
	return done, nil
}

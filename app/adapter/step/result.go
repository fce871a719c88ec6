package step

import (
	"context"
	"fmt"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

// executeResult renders a run's result, if the workflow has its own, and the state that the run saves.
func executeResult(_ context.Context, x *execution) (run.Outcome, error) {
	var done run.Done
	if tree := x.Step.Templates["result"]; tree != nil {
		result, err := x.renderWithinLimits(tree)
		if err != nil {
			return nil, err
		}
		done.Output, err = x.encodeOutput(result)
		if err != nil {
			return nil, err
		}
	}

	rendered, err := x.renderWithinLimits(x.Step.Templates["saveState"])
	if err != nil {
		return nil, fmt.Errorf("saveState: %w", err)
	}
	state, _ := rendered.(*value.Object)
	saves := value.NewObject()
	for key, v := range state.All() {
		if v != nil { // A member that comes out null is not saved.
			saves.Set(key, v)
		}
	}
	if saves.Len() > 0 {
		x.rendered.Set("saveState", saves)
		done.Saves = value.Encode(saves)
	}
	return done, nil
}

package step

import (
	"context"

	"millrace/app/core/run"
)

// executeTransform doesn't use x.value, which would store the value a second time, as the attempt's input.
func executeTransform(_ context.Context, x *execution) (run.Outcome, error) {
	v, err := x.renderWithinLimits(x.Step.Templates["value"])
	if err != nil {
		return nil, err
	}
	return x.done(v, "")
}

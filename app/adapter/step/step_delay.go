package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeDelay(_ context.Context, x *execution) (run.Outcome, error) {
	delay, err := x.duration("seconds")
	if err != nil {
		return nil, err
	}
	return run.Sleep{For: delay, Output: value.Encode(x.rendered)}, nil
}

package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func executeDelay(_ context.Context, x *execution) (run.Outcome, error) {
	if _, err := x.value("seconds"); err != nil {
		return nil, err
	}
	return run.Sleep{For: workflow.Seconds(x.rendered.Float("seconds")), Output: value.Encode(x.rendered)}, nil
}

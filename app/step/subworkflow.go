package step

import (
	"context"

	"millrace/app/run"
)

func executeSubworkflow(ctx context.Context, x *execution) (run.Outcome, error) {
	if _, err := x.value("inputs"); err != nil {
		return nil, err
	}
	child, err := x.Spawn(ctx, x.rendered.Object("inputs"))
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return run.Call{Child: child}, nil
}

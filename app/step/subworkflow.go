package step

import (
	"context"

	"millrace/app/run"
)

func executeSubworkflow(ctx context.Context, x *execution) (run.Outcome, error) {
	for _, name := range []string{"workflow", "inputs"} {
		if _, err := x.value(name); err != nil {
			return nil, err
		}
	}
	child, err := x.Spawn(ctx, x.rendered.Text("workflow"), x.rendered.Object("inputs"))
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return run.Call{Child: child}, nil
}

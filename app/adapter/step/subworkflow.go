package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeSubworkflow(ctx context.Context, x *execution) (run.Outcome, error) {
	for _, name := range []string{"workflow", "inputs"} {
		if _, err := x.value(name); err != nil {
			return nil, err
		}
	}
	return x.callChild(ctx, x.rendered.Text("workflow"), x.rendered.Object("inputs")), nil
}

func (x *execution) callChild(ctx context.Context, workflow string, inputs *value.Object) run.Outcome {
	child, err := x.Spawn(ctx, workflow, inputs)
	if err != nil {
		return x.callFailed(ctx, err)
	}
	return run.Call{Child: child}
}

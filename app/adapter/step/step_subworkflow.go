package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeSubworkflow(ctx context.Context, x *execution) (run.Outcome, error) {
	name, err := x.value("workflow")
	if err != nil {
		return nil, err
	}
	inputs, err := x.object("inputs")
	if err != nil {
		return nil, err
	}
	return x.callChild(ctx, value.Text(name), inputs), nil
}

// callChild hands the step over to a child run of the named workflow or, with no name, of the step's inline one.
func (x *execution) callChild(ctx context.Context, workflow string, inputs *value.Object) run.Outcome {
	child, err := x.Spawn(ctx, workflow, inputs)
	if err != nil {
		return x.callFailed(ctx, err)
	}
	return run.Call{Child: child}
}

package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func executeSwitch(_ context.Context, x *execution) (run.Outcome, error) {
	v, err := x.value("value")
	if err != nil {
		return nil, err
	}
	branch := workflow.DefaultCase
	for _, label := range x.Step.Cases() {
		if value.Equal(v, label) {
			branch = label
			break
		}
	}
	return x.done(value.NewObject("branch", branch), value.Printable(branch))
}

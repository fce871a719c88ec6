package step

import (
	"context"
	"slices"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func executeSwitch(_ context.Context, x *execution) (run.Outcome, error) {
	v, err := x.value("value")
	if err != nil {
		return nil, err
	}
	branch, cases := workflow.DefaultCase, x.Step.Cases()
	if i := slices.IndexFunc(cases, func(label string) bool { return value.Equal(v, label) }); i >= 0 {
		branch = cases[i]
	}
	return x.done(value.NewObject("branch", branch), value.Printable(branch))
}

package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// The value is not kept as the attempt's input too, since it is the output.
func executeTransform(_ context.Context, x *execution) (run.Outcome, error) {
	v, err := x.measured(x.Step.Templates["value"])
	if err != nil {
		return nil, err
	}
	return x.done(v, "")
}

func (x *execution) measured(tree *template.Tree) (any, error) {
	v, err := tree.Value(x.scope)
	if err == nil {
		_, err = value.Measure(v) // A cycle could otherwise wrap a value deeper on each visit.
	}
	return v, err
}

package step

import (
	"context"

	"millrace/app/run"
	"millrace/app/value"
)

// The value is not kept as the attempt's input too, since it is the output.
func executeTransform(_ context.Context, x *execution) (run.Outcome, error) {
	v, err := x.Step.Templates["value"].Value(x.scope)
	if err == nil {
		_, err = value.Measure(v) // A cycle could otherwise wrap a value deeper on each visit.
	}
	if err != nil {
		return nil, err
	}
	return x.done(v, "")
}

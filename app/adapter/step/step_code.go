package step

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"millrace/app/adapter/script"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeCode(ctx context.Context, x *execution) (run.Outcome, error) {
	variables, err := x.object("with")
	if err != nil {
		return nil, err
	}
	if variables.Len() > 0 {
		x.rendered.Set("with", withoutLargeValues(variables))
	}
	output, log, err := script.Run(ctx, x.Step.Block.Text("source"), variables)
	x.log = x.masker.Text(log)
	if err == nil {
		return x.done(output, "")
	}
	if _, isCodesOwn := errors.AsType[script.Failure](err); isCodesOwn {
		return nil, err
	}
	if ctx.Err() != nil {
		return x.failure(ctx, err), nil //nolint:nilerr // The failure is the outcome.
	}
	// The helper has failed and not the code, so another attempt may succeed.
	return run.Failure{Message: x.message(err.Error()), Transient: true}, nil
}

// withoutLargeValues returns the variables as the attempt's input keeps them. A large one is on record where it came from.
func withoutLargeValues(variables *value.Object) *value.Object {
	const maxKeptBytes = 64 << 10

	kept := variables.Without()
	for name, v := range variables.All() {
		if size, err := value.Measure(v); err != nil || size > maxKeptBytes {
			kept.Set(name, fmt.Sprintf("(about %s, too large to show here)", humanize.Bytes(uint64(size))))
		}
	}
	return kept
}

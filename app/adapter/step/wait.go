package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// A wait pauses on a question, as a gated call does, and is worked again once a callback has answered it.
func executeWait(ctx context.Context, x *execution) (run.Outcome, error) {
	if _, err := x.value("timeoutSeconds"); err != nil {
		return nil, err
	}
	received, err := x.Callback(ctx)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	if received == "" {
		return run.Pause{Questions: []run.Question{{Key: run.CallbackKey}}, Timeout: workflow.Seconds(x.rendered.Float("timeoutSeconds"))}, nil
	}
	body, err := received.Value()
	if err != nil {
		return nil, err
	}
	return x.done(value.NewObject("body", body), "")
}

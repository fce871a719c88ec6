package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

// executeWait runs twice. At first it pauses on a question that only a callback answers. Once the callback
// has come, the same attempt runs it again, and it gives the callback's body.
func executeWait(ctx context.Context, x *execution) (run.Outcome, error) {
	timeout, err := x.duration("timeoutSeconds")
	if err != nil {
		return nil, err
	}
	received, err := x.Callback(ctx)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	if received == "" {
		return run.Pause{Questions: []run.Question{{Key: run.CallbackKey}}, Timeout: timeout}, nil
	}
	body, err := received.Value()
	if err != nil {
		return nil, err
	}
	return x.done(value.NewObject("body", body), "")
}

package step

import (
	"context"
	"fmt"
	"time"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

// ConsentKey is the key of the question that a test of a draft asks before a step changes something outside.
const ConsentKey = "send"

const consentTimeout = time.Hour

// askForConsent pauses the attempt with a question that shows what would be sent. If the tester has
// said no already, it fails the attempt instead.
func (x *execution) askForConsent(ctx context.Context) (run.Outcome, error) {
	if err := x.dryRun(ctx); err != nil {
		return nil, err
	}
	if refusal, answered := x.Answers[ConsentKey]; answered {
		return nil, fmt.Errorf("it was not sent, because %s said no in this test", refusal.Actor)
	}
	shown := value.Encode(x.masker.Value(x.rendered)).Indented()
	question := run.Question{Key: ConsentKey, Message: value.Printable(value.Shorten(shown, maxQuestion))}
	return run.Pause{Questions: []run.Question{question}, Timeout: consentTimeout}, nil
}

// dryRun renders the step's fields without doing its work.
func (x *execution) dryRun(ctx context.Context) error {
	ownDryRun := executors[x.Step.Type].dryRun
	if ownDryRun == nil {
		return x.renderAll()
	}
	x.recordAsWritten()
	return ownDryRun(ctx, x)
}

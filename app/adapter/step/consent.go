package step

import (
	"context"
	"fmt"
	"time"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// ConsentKey is the key of the question that a test asks before a step changes something outside.
const ConsentKey = "send"

const consentTimeout = time.Hour

// rehearsals render a step's fields as its executor would, where that is more than filling them in.
var rehearsals = map[*workflow.StepType]func(context.Context, *execution) error{
	workflow.HTTP: func(ctx context.Context, x *execution) error {
		credential, err := x.credential(ctx)
		if err == nil {
			_, err = x.request(ctx, credential)
		}
		return err
	},
	workflow.Integration: func(_ context.Context, x *execution) error {
		_, err := x.actionInputs()
		return err
	},
}

// askFirst gives no outcome once the step may go ahead.
func (x *execution) askFirst(ctx context.Context) (run.Outcome, error) {
	answer, answered := x.Answers[ConsentKey]
	if answer.Approved {
		return nil, nil
	}
	if err := x.rehearse(ctx); err != nil {
		return nil, err
	}
	if answered {
		return nil, fmt.Errorf("it was not sent, because %s said no in this test", answer.Actor)
	}
	shown := value.Encode(x.masker.Value(x.rendered)).Indented()
	question := run.Question{Key: ConsentKey, Message: value.Printable(value.Shorten(shown, maxQuestion))}
	return run.Pause{Questions: []run.Question{question}, Timeout: consentTimeout}, nil
}

func (x *execution) rehearse(ctx context.Context) error {
	if rehearse := rehearsals[x.Step.Type]; rehearse != nil {
		x.showAsWritten()
		return rehearse(ctx, x)
	}
	return x.fillIn()
}

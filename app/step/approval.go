package step

import (
	"cmp"
	"context"

	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

func executeApproval(_ context.Context, x *execution) (run.Outcome, error) {
	message, err := x.text("message")
	if err != nil {
		return nil, err
	}
	if _, err := x.value("timeoutSeconds"); err != nil {
		return nil, err
	}
	return run.Ask{
		Message: value.Printable(cmp.Or(message, "Approve “"+x.Step.Name+"”?")),
		Timeout: workflow.Seconds(x.rendered.Float("timeoutSeconds")),
	}, nil
}

package step

import (
	"cmp"
	"context"
	"fmt"

	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
)

// The home page shows many messages whole.
const maxQuestion = 256 << 10

func executeApproval(_ context.Context, x *execution) (run.Outcome, error) {
	message, err := x.text("message")
	if err != nil {
		return nil, err
	}
	if len(message) > maxQuestion {
		return nil, fmt.Errorf("approval.message: it is longer than the limit of %d KiB; show the approver less", maxQuestion>>10)
	}
	if _, err := x.value("timeoutSeconds"); err != nil {
		return nil, err
	}
	return run.Ask{
		Message: value.Printable(cmp.Or(message, "Approve “"+x.Step.Name+"”?")),
		Timeout: workflow.Seconds(x.rendered.Float("timeoutSeconds")),
	}, nil
}

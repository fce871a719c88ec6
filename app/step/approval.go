package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"millrace/app/field"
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
	question := run.Question{Message: value.Printable(cmp.Or(message, "Approve “"+x.Step.Name+"”?"))}
	question.Terms.Approvers, err = x.approvers()
	return run.Ask{Question: question, Timeout: workflow.Seconds(x.rendered.Float("timeoutSeconds"))}, err
}

// approvers fails where a template comes to nobody, since that would otherwise mean everybody.
func (x *execution) approvers() (names []string, _ error) {
	rendered, err := x.value("approvers")
	if err != nil || len(field.Texts(x.Step.Block.Get("approvers"))) == 0 {
		return nil, err
	}
	var all []string
	if list, isList := rendered.([]any); isList {
		for _, item := range list {
			all = append(all, field.Texts(item)...)
		}
	} else {
		all = field.Texts(rendered)
	}
	for _, text := range all {
		name, err := workflow.Approver(text)
		if err != nil {
			return nil, fmt.Errorf("approval.approvers: each %w", err)
		}
		names = append(names, name)
	}
	if names == nil {
		return nil, errors.New("approval.approvers: it comes to nobody; give at least one address or role")
	}
	return names, nil
}

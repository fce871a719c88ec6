package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// maxQuestion bounds a question's message and its fields, because the home page shows many questions in full.
const maxQuestion = 256 << 10

func executeApproval(_ context.Context, x *execution) (run.Outcome, error) {
	message, err := x.text("message")
	if err != nil {
		return nil, err
	}
	if len(message) > maxQuestion {
		const tooLong = "approval.message: it is longer than the limit of %d KiB; show the approver less"
		return nil, fmt.Errorf(tooLong, maxQuestion>>10)
	}
	timeout, err := x.duration("timeoutSeconds")
	if err != nil {
		return nil, err
	}
	terms, err := x.approvalTerms()
	if err != nil {
		return nil, err
	}
	defaults, err := ApprovalValues(terms.Fields, nil, false)
	if err != nil {
		return nil, err
	}
	message = cmp.Or(message, "Approve “"+x.Step.Name+"”?")
	return run.Ask{
		Question: run.Question{Message: value.Printable(message), Terms: terms},
		Timeout:  timeout,
		Values:   defaults,
	}, nil
}

func (x *execution) approvalTerms() (run.Terms, error) {
	approvers, err := x.approvers()
	if err != nil {
		return run.Terms{}, err
	}
	fields, err := x.approvalFields()
	if err != nil {
		return run.Terms{}, err
	}
	terms := run.Terms{Approvers: approvers, Fields: fields}
	if !x.Step.Block.Bool("allowSelf") && !x.AsksConsent {
		terms.Barred = x.Starters
	}
	return terms, nil
}

// approvers renders who may decide. It fails if a template comes to nobody, since that would otherwise mean everybody.
func (x *execution) approvers() ([]string, error) {
	rendered, err := x.value("approvers")
	if err != nil {
		return nil, err
	}
	if len(field.Texts(x.Step.Block.Get("approvers"))) == 0 {
		return nil, nil
	}
	items, isList := rendered.([]any)
	if !isList {
		items = []any{rendered}
	}
	var names []string
	for _, item := range items {
		for _, text := range field.Texts(item) { // A placeholder in the list may give a list itself.
			name, err := workflow.ParseApprover(text)
			if err != nil {
				return nil, fmt.Errorf("approval.approvers: each %w", err)
			}
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, errors.New("approval.approvers: it comes to nobody; give at least one address or role")
	}
	return names, nil
}

// approvalFields renders and checks the declarations of the values that the approver fills in. It returns "" for none.
func (x *execution) approvalFields() (value.JSON, error) {
	if _, err := x.value("fields"); err != nil {
		return "", err
	}
	if len(x.rendered.List("fields")) == 0 {
		return "", nil
	}
	var problems problem.List
	workflow.CompileInputs(x.rendered.Objects("fields"), problem.Path{"approval", "fields"}, &problems)
	if err := firstRenderedProblem(&problems); err != nil {
		return "", err
	}
	encoded := value.Encode(x.rendered.Get("fields"))
	if len(encoded) > maxQuestion {
		const tooLong = "approval.fields: they are longer than the limit of %d KiB; show the approver less"
		return "", fmt.Errorf(tooLong, maxQuestion>>10)
	}
	return encoded, nil
}

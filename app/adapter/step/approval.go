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
	ask := run.Ask{Timeout: workflow.Seconds(x.rendered.Float("timeoutSeconds"))}
	if ask.Message = value.Printable(cmp.Or(message, "Approve “"+x.Step.Name+"”?")); !x.Step.Block.Bool("allowSelf") && !x.Test {
		ask.Terms.Barred = x.Starters
	}
	if ask.Terms.Approvers, err = x.approvers(); err == nil {
		ask.Terms.Fields, err = x.fields()
	}
	if ask.Terms.Fields != "" && err == nil {
		ask.Values, err = Values(ask.Terms.Fields, nil, false)
	}
	return ask, err
}

func (x *execution) fields() (value.JSON, error) {
	if _, err := x.value("fields"); err != nil || len(x.rendered.List("fields")) == 0 {
		return "", err
	}
	var problems problem.List
	workflow.CompileInputs(x.rendered.Objects("fields"), problem.Path{"approval", "fields"}, &problems)
	for _, p := range problems.All() {
		return "", fmt.Errorf("%s, once its placeholders were filled in: %s", p.Path, p.Message)
	}
	encoded := value.Encode(x.rendered.Get("fields"))
	if len(encoded) > maxQuestion {
		return "", fmt.Errorf("approval.fields: they are longer than the limit of %d KiB; show the approver less", maxQuestion>>10)
	}
	return encoded, nil
}

// Fields reads those of a question.
func Fields(declared value.JSON) workflow.Inputs {
	list, _ := declared.Value() // It was written by Encode, and checked.
	return workflow.CompileInputs(value.NewObject("fields", list).Objects("fields"), nil, &problem.List{})
}

// Values checks what an approver gives for the fields, and fills in the rest. A refusal may leave out what is required.
// A slip in a value is no reason to keep a refusal waiting, so a refusal leaves out the values that are wrong.
func Values(declared value.JSON, given *value.Object, approved bool) (value.JSON, error) {
	values, err := checkValues(declared, given, approved)
	if err == nil || approved || declared == "" {
		return values, err
	}
	good := value.NewObject()
	for _, name := range Fields(declared).Names() {
		v, isGiven := given.Lookup(name)
		if !isGiven {
			continue
		}
		good.Set(name, v)
		if _, err := checkValues(declared, good, false); err != nil {
			good = good.Without(name)
		}
	}
	return checkValues(declared, good, false)
}

func checkValues(declared value.JSON, given *value.Object, approved bool) (value.JSON, error) {
	var problems problem.List
	fields := Fields(declared)
	for _, name := range given.Without(fields.Names()...).Keys() {
		problems.Errorf(problem.Path{"values", name}, "is none of this approval's fields%s", problem.Suggest(name, fields.Names()))
	}
	for i, f := range fields {
		if fields[i].Required = f.Required && approved; fields[i].Required && given.Get(f.Name) == "" {
			problems.Errorf(problem.Path{"values", f.Name}, "is required; give it a value")
		} else if _, err := f.Convert(""); err != nil && given.Get(f.Name) == "" { // It was emptied, and has no empty value.
			fields[i].Default, given = nil, given.Without(f.Name)
		}
	}
	values := value.Encode(fields.Bind(given, "values", &problems))
	if len(values) > 2*maxQuestion {
		problems.Errorf(problem.Path{"values"}, "are longer than the limit of %d KiB; shorten them", maxQuestion>>9)
	}
	if fields == nil {
		values = ""
	}
	return values, problems.Err("The decision was not taken, and the approval is still open. Correct these values.")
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

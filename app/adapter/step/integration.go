package step

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/adapter/integration"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func executeIntegration(ctx context.Context, x *execution) (run.Outcome, error) {
	with, err := x.actionInputs()
	if err != nil {
		return nil, err
	}
	call := integration.Call{Client: x.Client, With: with, Key: x.Key, Since: x.Tried}
	if call.Credential, err = x.credential(ctx); err != nil {
		return x.callFailed(ctx, err), nil
	}
	defer x.showWhileSending()()
	output, err := call.Do(ctx, x.Step.Block.Text("provider"), x.Step.Block.Text("action"))
	defer value.AcquireParseSlot(len(call.Body))()
	if err != nil {
		var encoded value.JSON
		if call.Response != nil {
			encoded, _ = x.encode(replyOutput(call.Response, []byte(call.Body))) // The message matters more.
		}
		failure := x.callFailed(ctx, err)
		failure.Output = encoded
		return failure, nil
	}
	for key, v := range replyOutput(call.Response, []byte(call.Body)).All() {
		output.Set(key, v)
	}
	return x.done(output, "")
}

// actionInputs holds the rendered inputs to the action's declarations.
func (x *execution) actionInputs() (*value.Object, error) {
	provider, declared := x.Step.Block.Text("provider"), slices.Clone(workflow.ActionOf(x.Step.Block).Inputs)
	x.rendered.Set("provider", provider)
	x.rendered.Set("action", x.Step.Block.Text("action"))
	_, err := x.render("with", func(tree *template.Tree) (any, error) {
		rendered, err := tree.Value(x.scope)
		with, _ := rendered.(*value.Object)
		for _, name := range with.Keys() {
			if guard := integration.Guard(provider, x.Step.Block.Text("action"), name); guard != nil && tree.Member(name) != nil && err == nil {
				var text string
				text, err = tree.Member(name).Guarded(x.scope, guard)
				with.Set(name, text)
			}
		}
		return with, err
	})
	if err != nil {
		return nil, err
	}
	for i := range declared {
		declared[i].Template = false // What looks like a placeholder now is data.
	}
	var problems problem.List
	with := field.Checker{List: &problems}.Object(declared, x.rendered.Object("with"), nil)
	for _, p := range problems.All() {
		return nil, fmt.Errorf("integration.with.%s, once its placeholders were filled in: %s", p.Path, p.Message)
	}
	return field.WithDefaults(declared, with), nil
}

package step

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"millrace/app/adapter/tool"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

func (x *execution) tools() *tool.Box {
	return &tool.Box{Lookup: x.lookup, Client: x.Client, MayStart: x.MayStartPrograms}
}

func executeTool(ctx context.Context, x *execution) (run.Outcome, error) {
	x.rendered.Set("tool", x.Step.Block.Text("tool"))
	if _, err := x.value("with"); err != nil {
		return nil, err
	}
	arguments, box := x.rendered.Object("with"), x.tools()
	defer box.Close()
	found, err := box.Find(ctx, x.Step.Block.Text("tool"))
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	t := found[0]
	if t.Workflow != "" {
		return x.callChild(ctx, t.Workflow, arguments), nil
	}
	if t.Confirm && !x.Test { // A test has asked already.
		if outcome, err := x.confirmCall(t, arguments); outcome != nil || err != nil {
			return outcome, err
		}
	}
	hide := x.showWhileSending()
	result, err := t.Call(ctx, arguments)
	hide()
	if own, failed := errors.AsType[tool.Failure](err); failed {
		if err := x.learnRunSecrets(); err != nil {
			return nil, err
		}
		return run.Failure{Message: x.message(fmt.Sprintf("the tool %s failed: %s", t.ID, own)), Transient: x.Step.Retry.Own}, nil
	} else if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return x.done(result, "")
}

// confirmCall gives no outcome once the call may be made.
func (x *execution) confirmCall(t tool.Tool, arguments *value.Object) (run.Outcome, error) {
	masked, _ := x.masker.Value(arguments).(*value.Object)
	// One approval is for one call, so a retry or a repeat after a crash asks again.
	question, err := tool.Ask(fmt.Sprint(x.Checkpointer.Attempt, x.Repeats), "The step "+strings.Join(strings.Fields(x.Step.Name), " "), t.ID, masked)
	switch answer, decided := x.Answers[question.Key]; {
	case err != nil || answer.Approved:
		return nil, err
	case decided:
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("the call was not made, because %s refused it. %s", answer.Actor, answer.Note)))
	default:
		return run.Pause{Questions: []run.Question{question}, Timeout: tool.ApprovalTimeout}, nil
	}
}

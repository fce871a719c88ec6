package step

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"millrace/app/run"
	"millrace/app/secret"
	"millrace/app/value"
	"millrace/app/workflow"
)

// Mock gives an evaluation's outcome in place of the step's work. The fields are still
// filled in, with no secret or credential, so that a broken template fails and a case can see what would be sent.
func (a Attempt) Mock(mock *value.Object) func(context.Context) (run.Trace, run.Outcome) {
	a.Data.Secrets = value.NewObject()
	for _, name := range a.Step.Reads.Secrets {
		a.Data.Secrets.Set(name, secret.Mask)
	}
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		return a.perform(ctx, func(_ context.Context, x *execution) (run.Outcome, error) {
			if err := x.fillIn(); err != nil {
				return nil, err
			}
			if !mock.Has("approved") {
				return mocked(x.Step, mock), nil
			}
			answer := run.Answer{Approved: mock.Bool("approved"), Note: mock.Text("note"), Actor: "evaluation"}
			fields, err := x.fields()
			if err == nil {
				answer.Values, err = Values(fields, mock.Object("values"), answer.Approved)
			}
			if err != nil {
				return nil, err
			} else if x.Step.Repeats() {
				return answer.Done(), nil
			}
			return run.Kept{Output: answer.Done().Output, Branch: answer.Done().Branch, Mocked: true}, nil
		})
	}
}

// maxFilled is how many of a mocked list's items are filled in.
const maxFilled = 100

// MockItems is Mock for a whole foreach. Its input is the list of its items' fields.
func (a Attempt) MockItems(mock *value.Object, items []run.Item) func(context.Context) (run.Trace, run.Outcome) {
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		var inputs []string
		if a.Step.Loop != nil {
			a.Data.Round = 1
		}
		for i, item := range items[:min(len(items), maxFilled)] {
			a.Data.Item, _ = item.Value.Value() // It was written by Encode.
			a.Data.Part.Item = i + 1
			trace, outcome := a.Mock(mock)(ctx)
			if failure, failed := outcome.(run.Failure); failed {
				failure.Message = fmt.Sprintf("the item at index %d: %s", i, failure.Message)
				return trace, failure
			}
			inputs = append(inputs, string(cmp.Or(trace.Input, "{}")))
		}
		return run.Trace{Input: value.JSON("[" + strings.Join(inputs, ",") + "]")}, mocked(a.Step, mock)
	}
}

// mocked is the outcome of a whole visit, with all of its items and rounds.
func mocked(s *workflow.Step, mock *value.Object) run.Kept {
	kept := run.Kept{Error: mock.Text("error"), Mocked: true}
	if output, given := mock.Lookup("output"); given {
		kept.Output, kept.Branch = value.Encode(output), s.BranchOf(mock.Object("output"))
	}
	return kept
}

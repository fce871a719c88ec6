package step

import (
	"context"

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
				return Mocked(x.Step, mock), nil
			}
			answer := run.Answer{Approved: mock.Bool("approved"), Note: mock.Text("note"), Actor: "evaluation"}
			if x.Step.Repeats() {
				return answer.Done(), nil
			}
			return run.Kept{Output: answer.Done().Output, Branch: answer.Done().Branch, Mocked: true}, nil
		})
	}
}

// Mocked is the outcome of a whole visit, with all of its items and rounds.
func Mocked(s *workflow.Step, mock *value.Object) run.Kept {
	kept := run.Kept{Error: mock.Text("error"), Mocked: true}
	if output, given := mock.Lookup("output"); given {
		kept.Output, kept.Branch = value.Encode(output), s.BranchOf(mock.Object("output"))
	}
	return kept
}

package step

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Mocker is an attempt whose outcome is given by a case.
type Mocker struct {
	Attempt
	// Recorded is the run's workflow if the case was saved from a run, and otherwise nil.
	Recorded *workflow.Definition
}

type mockOutcome func(*execution) (run.Outcome, error)

// Mock gives an evaluation's outcome in place of a whole visit's work. The fields are still filled
// in, so that a broken template fails and a case can see what would be sent. It needs no secret or credential.
func (m Mocker) Mock(mock *value.Object) func(context.Context) (run.Trace, run.Outcome) {
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		return m.performMock(ctx, func(x *execution) (run.Outcome, error) {
			if !mock.Has("approved") {
				return mocked(x.Step, mock), nil
			}
			done, err := x.mockedDecision(mock)
			if x.Step.Repeats() {
				return done, err
			}
			return run.Kept{Output: done.Output, Branch: done.Branch, Mocked: true}, err
		})
	}
}

// MockPart is Mock for one item or round. The run deals with the outcome as it would with a real one.
func (m Mocker) MockPart(mock *value.Object) func(context.Context) (run.Trace, run.Outcome) {
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		return m.performMock(ctx, func(x *execution) (run.Outcome, error) {
			switch {
			case mock.Has("approved"):
				return x.mockedDecision(mock)
			case mock.Has("error"):
				return run.Failure{Message: mock.Text("error"), Output: mocked(x.Step, mock).Output}, nil
			}
			done := run.Done{Output: value.Encode(mock.Get("output"))}
			if x.Step.Type == workflow.Approval {
				done.Branch = run.Branch(mock.Object("output").Bool("approved"))
			}
			return done, nil
		})
	}
}

// performMock fills in the step's fields with a stand-in or the mask in place of each secret, and then asks for the outcome.
// A template that takes a secret apart can't work on the mask, so it gets the real one, if there is one.
func (m Mocker) performMock(ctx context.Context, outcome mockOutcome) (run.Trace, run.Outcome) {
	if m.Recorded != nil {
		if trace, result, ok := m.performWithStandIns(ctx, outcome); ok {
			return trace, result
		}
	}
	filledIn := false
	do := func(_ context.Context, x *execution) (run.Outcome, error) {
		for _, plain := range x.Data.Secrets.All() {
			x.masker.Add(value.Text(plain))
		}
		if err := x.fillIn(); err != nil {
			return nil, err
		}
		filledIn = true
		return outcome(x)
	}
	withMasks := m.Attempt
	withMasks.Data.Secrets = value.NewObject()
	for _, name := range m.Step.Reads.Secrets {
		withMasks.Data.Secrets.Set(name, secret.Mask)
	}
	trace, result := withMasks.perform(ctx, do)
	if filledIn || m.Data.Secrets.Len() == 0 {
		return trace, result
	}
	return m.perform(ctx, do)
}

func (x *execution) mockedDecision(mock *value.Object) (run.Done, error) {
	fields, err := x.fields()
	if err != nil {
		return run.Done{}, err
	}
	answer := run.Answer{Approved: mock.Bool("approved"), Note: mock.Text("note"), Actor: "evaluation"}
	answer.Values, err = Values(fields, mock.Object("values"), answer.Approved)
	return answer.Done(), err
}

// MockItems is Mock for a whole foreach. Its input is the list of its items' fields.
func (m Mocker) MockItems(mock *value.Object, items []run.Item) func(context.Context) (run.Trace, run.Outcome) {
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		var inputs []string
		size := 0
		if m.Step.Loop != nil {
			m.Data.Round = 1
		}
		for i, item := range items {
			m.Data.Item, _ = item.Value.Value() // It was written by Encode.
			m.Data.Part.Item = i + 1
			trace, outcome := m.Mock(mock)(ctx)
			if failure, failed := outcome.(run.Failure); failed {
				failure.Message = fmt.Sprintf("the item at index %d: %s", i, failure.Message)
				return trace, failure
			}
			size += len(trace.Input)
			if size > value.MaxBytes {
				const message = "together, the fields of its items are larger than the limit of %d MiB; mock it with items"
				return run.Trace{}, run.Failure{Message: fmt.Sprintf(message, value.MaxBytes>>20)}
			}
			inputs = append(inputs, string(cmp.Or(trace.Input, "{}")))
		}
		return run.Trace{Input: value.JSON("[" + strings.Join(inputs, ",") + "]")}, mocked(m.Step, mock)
	}
}

// mocked is the outcome of a whole visit, with all of its items and rounds.
func mocked(s *workflow.Step, mock *value.Object) run.Kept {
	kept := run.Kept{Error: mock.Text("error"), Mocked: true}
	output, given := mock.Lookup("output")
	if !given {
		return kept
	}
	kept.Output, kept.Branch = value.Encode(output), s.BranchOf(output)
	if s.Foreach == nil {
		return kept
	}
	for _, item := range mock.Objects("output") {
		kept.Items++
		if s.ContinueOnError && item.Len() == 1 && item.Has("error") {
			kept.FailedItems++
		}
	}
	return kept
}

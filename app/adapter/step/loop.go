package step

import (
	"context"
	"fmt"
	"strings"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

// RoundReader returns the output of one of a loop's rounds. Rounds count from 1.
type RoundReader = func(ctx context.Context, round int) (any, error)

// Check returns the job that tests whether a loop is over. Its outcome has the round's output or, at the
// end of a loop with collect, all that was collected.
func (a Attempt) Check(readRound RoundReader) func(context.Context) (run.Trace, run.Outcome) {
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		return a.perform(ctx, func(ctx context.Context, x *execution) (run.Outcome, error) {
			return x.checkLoop(ctx, readRound)
		})
	}
}

func (x *execution) checkLoop(ctx context.Context, readRound RoundReader) (run.Outcome, error) {
	over, err := x.isLoopOver()
	if err != nil {
		return nil, err
	}
	if over && x.Step.Collects() {
		collected, err := x.collectAll(ctx, readRound)
		if err != nil {
			return nil, err
		}
		return run.Done{Output: collected, Branch: run.Branch(over)}, nil
	}
	if x.Step.Collects() {
		// The list isn't needed yet, but a mistake in collect should show after the first round, not after the last.
		if _, err := x.collectRound(); err != nil {
			return nil, err
		}
	}
	return run.Done{Output: value.Encode(x.Data.Output), Branch: run.Branch(over)}, nil
}

func (x *execution) isLoopOver() (bool, error) {
	loop := x.Step.Loop
	if loop.Until == nil {
		return x.Data.Round == loop.MaxRounds, nil
	}
	holds, err := loop.Until.Template().Holds(x.scope)
	if err != nil {
		return false, fmt.Errorf("until, after round %d: %w", x.Data.Round, err)
	}
	return holds, nil
}

// collectRound renders collect for the round in the attempt's data. Null counts as an empty list.
func (a Attempt) collectRound() ([]any, error) {
	scope := a.maskedData().scope()
	scope.Strict = true
	rendered, err := a.Step.Loop.Collect.Value(scope)
	if err != nil {
		return nil, fmt.Errorf("collect, after round %d: %w", a.Data.Round, err)
	}
	list, isList := rendered.([]any)
	if !isList && rendered != nil {
		const message = "collect needs a list, and got %s after round %d; put a single value in brackets"
		return nil, fmt.Errorf(message, value.Describe(rendered), a.Data.Round)
	}
	return list, nil
}

// collectAll renders collect for each round again, and joins the lists. That way only the rounds' outputs are
// stored, and only two of them are in memory at a time. It changes only its own copy of the attempt.
func (a Attempt) collectAll(ctx context.Context, readRound RoundReader) (value.JSON, error) {
	var joined []byte
	lastRound := a.Data.Round
	for round := 1; round <= lastRound; round++ {
		output, err := readRound(ctx, round)
		if err != nil {
			return "", err
		}
		a.Data.Round = round
		a.Data.Last = a.Data.Output
		a.Data.Output = output
		list, err := a.collectRound()
		if err != nil {
			return "", err
		}
		for _, item := range list {
			joined = append(joined, ',')
			joined = append(joined, value.Encode(item)...)
		}
		if len(joined) >= value.MaxBytes {
			return "", fmt.Errorf("by round %d, collect has more than the limit of %d MiB; "+
				"collect less of each item, or take fewer pages in one run", round, value.MaxBytes>>20)
		}
	}
	return value.JSON("[" + strings.TrimPrefix(string(joined), ",") + "]"), nil
}

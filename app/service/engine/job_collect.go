package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

var (
	childTooLarge = fmt.Sprintf(
		"the child run's outputs are larger than the limit of %d MiB; have it handle less at a time", value.MaxBytes>>20)
	childListLeftOut = fmt.Sprintf(
		"the child run has completed, but a list of its outputs that this workflow reads is larger than the limit of %d MiB; "+
			"give the child a smaller result, and read that", value.MaxBytes>>20)
)

// collect makes the step's outcome from that of its child run, which has ended.
func (j *job) collect(ctx context.Context) (run.Outcome, error) {
	if j.step.CalledAsTool() != "" {
		return j.collectTool(ctx)
	}
	detail := history.Detail{InputsAndResult: true, Outputs: true, LeaveLarge: true, KeepRefs: true}
	child, err := j.history.Run(ctx, j.tenant, j.task.Child, detail)
	if err != nil {
		return nil, err
	}
	if child.UnreadBytes() > value.MaxBytes {
		return run.Failure{Message: childTooLarge}, nil
	}
	if err := j.history.ReadLargeOutputs(ctx, j.tenant, child, detail); err != nil {
		return nil, err
	}
	output := subworkflowOutput(child)
	switch {
	case run.OutputBytes(output) > value.MaxBytes:
		return run.Failure{Message: childTooLarge}, nil
	case child.Status == run.Completed && j.readsLeftOutList(child):
		return run.Failure{Message: childListLeftOut, Cause: run.CauseUntried, Output: output}, nil
	case child.Status == run.Completed:
		return run.Done{Output: output}, nil
	case child.Status == run.Cancelled:
		return run.Failure{Message: "the child run was cancelled", Output: output}, nil
	default:
		return j.childFailure(ctx, child, "the child run failed. "+child.Stop.String(), output)
	}
}

// subworkflowOutput refers to the child's large values, so that they are neither parsed nor stored again.
func subworkflowOutput(child *history.Run) value.JSON {
	result := `"result":` + run.ReferTo(run.ResultRef, child.ID, cmp.Or(child.Result, "null"))
	if child.ResultNote != "" {
		result = `"resultNote":` + value.Encode(child.ResultNote)
	}
	outputs := run.ReferTo(run.OutputsRef, child.ID, child.Outputs())
	return value.JSON(fmt.Sprintf(`{"runId":"%s","status":"%s",%s,"outputs":%s}`, child.ID, child.Status, result, outputs))
}

// readsLeftOutList reports whether a template reads a list that is too large for the step's output. It would read as empty.
func (j *job) readsLeftOutList(child *history.Run) bool {
	var leftOut [][]string
	if child.ResultNote != "" {
		leftOut = append(leftOut, []string{"result"})
	}
	for _, v := range child.Visits {
		if v.Oversized {
			leftOut = append(leftOut, []string{"outputs", v.Step})
		}
	}
	for _, read := range j.step.OutputReads {
		if j.step.Foreach != nil && len(read) > 0 {
			if read[0] == "length" {
				continue
			}
			read = read[1:] // The first part picks the item.
		}
		// The whole output is mostly read for its result, so that is allowed as long as the result is there.
		if len(read) == 0 && child.ResultNote == "" {
			continue
		}
		for _, missing := range leftOut {
			shared := min(len(read), len(missing))
			if slices.Equal(read[:shared], missing[:shared]) {
				return true
			}
		}
	}
	return false
}

// collectTool is collect for a workflow that was called as a tool, whose output is its result alone.
func (j *job) collectTool(ctx context.Context) (run.Outcome, error) {
	child, err := j.history.Run(ctx, j.tenant, j.task.Child, history.Detail{InputsAndResult: true, Visits: 1, KeepRefs: true})
	if err != nil {
		return nil, err
	}
	result, failure := toolResult(child)
	if failure != "" {
		return j.childFailure(ctx, child, failure, "")
	}
	if child.ResultNote != "" && j.step.OutputReads != nil {
		return run.Failure{Message: childListLeftOut, Cause: run.CauseUntried}, nil
	}
	return run.Done{Output: run.ReferTo(run.ResultRef, child.ID, cmp.Or(result, "null"))}, nil
}

// toolResult returns what a workflow that was called as a tool has given, or else why it gave nothing.
func toolResult(child *history.Run) (result value.JSON, failure string) {
	switch {
	case child.Status != run.Completed:
		return "", fmt.Sprintf("The workflow's run is %s. %s", child.Status, child.Stop)
	case child.ResultNote != "":
		return value.Encode(value.NewObject("resultNote", child.ResultNote)), ""
	default:
		return child.Result, ""
	}
}

// childFailure passes on the two causes that bind the parent too: the depth, and a budget that they share.
func (j *job) childFailure(ctx context.Context, child *history.Run, message string, output value.JSON) (run.Failure, error) {
	if child.Stop.Cause == run.CauseTooDeep { // If each level tried again, the tries would multiply.
		return run.Failure{Message: errTooDeep.Error(), Cause: run.CauseTooDeep, Output: output}, nil
	}
	failure := run.Failure{Message: value.Shorten(message, 3000), Output: output, Transient: j.step.Retry.Own}
	if child.Stop.Cause != run.CauseUntried {
		return failure, nil
	}
	err := j.checkBudgets(ctx)
	if run.CauseOf(err) == "" { // No budget is spent, or the budgets could not be read.
		return failure, err
	}
	failure.Cause = run.CauseUntried
	failure.Transient = false
	return failure, nil
}

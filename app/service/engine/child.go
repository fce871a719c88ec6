package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

var (
	errTooDeep = problem.New(problem.Invalid, "subworkflows are nested deeper than the limit of %d; look for one that calls itself", workflow.MaxDepth)
	tooLarge   = run.Failure{Message: fmt.Sprintf("the child run's outputs are larger than the limit of %d MiB; have it handle less at a time", value.MaxBytes>>20)}
)

func (j *job) tenant() access.Tenant {
	return access.Tenant{ID: j.row.TenantID, OrganizationID: j.row.OrganizationID}
}

// spawn prepares the child run of a step. If an earlier run left one, the child retries that.
// call tells it from the other children of the same work.
func (j *job) spawn(ctx context.Context, name string, given *value.Object, call string, left legacy) (run.Child, error) {
	if len(j.lineage.Ancestors) >= workflow.MaxDepth {
		return run.Child{}, run.WithCause(run.CauseTooDeep, errTooDeep)
	}
	child := run.Child{
		ID: db.NewID(), WorkflowID: j.row.WorkflowID, VersionID: j.row.VersionID,
		Inline: slices.Concat(j.lineage.Inline, []string{j.step.ID}), Definition: j.step.Inline,
	}
	if j.step.Inline == nil {
		w, err := j.Catalog.Workflow(ctx, j.tenant(), name)
		if err == nil {
			err = w.Runnable()
		}
		if err != nil {
			return child, err
		}
		child.WorkflowID, child.VersionID, child.Inline, child.Definition = w.ID, w.VersionID, nil, w.Definition
	}
	inputs, err := child.Definition.Bind(given)
	if child.Inputs = value.Encode(inputs); err == nil && left.child != uuid.Nil {
		if child, err = j.resumeChild(ctx, child, left); err == nil {
			inputs, err = child.Inputs.Object()
		}
	}
	if err == nil {
		child.Slot, err = j.slotFor(child.Definition, step.Data{Now: j.began, Inputs: inputs}, j.lineage.Test)
	}
	child.KeySeed = keySeed(left.key+" "+call, child.Earlier)
	return child, err
}

// resumeChild gives an unedited child the inputs that it began with: rendered again, they might hold another time or run id.
func (j *job) resumeChild(ctx context.Context, child run.Child, left legacy) (run.Child, error) {
	before, err := j.Run(ctx, j.tenant(), left.child, Detail{Ends: true, Visits: 1})
	if err != nil || before.workflowID != child.WorkflowID || before.Inputs != child.Inputs && !left.unedited {
		return child, err
	}
	child.Earlier = slices.Concat([]uuid.UUID{left.child}, before.Earlier)
	if value.Identical(before.Definition.Spec.Get("inputs"), child.Definition.Spec.Get("inputs")) {
		child.Inputs = before.Inputs
	}
	child.Restart, err = j.restart(ctx, j.tenant(), before, child.Definition)
	return child, err
}

// collect makes the step's outcome of its child's.
func (j *job) collect(ctx context.Context) (run.Outcome, error) {
	if j.step.Type == workflow.Tool {
		return j.collectTool(ctx)
	}
	bytes, err := j.reads.OutputBytes(ctx, db.OutputBytesParams{TenantID: j.row.TenantID, RunID: j.task.Child})
	if err != nil || bytes > value.MaxBytes {
		return tooLarge, err
	}
	child, err := j.Run(ctx, j.tenant(), j.task.Child, WithData)
	if err != nil {
		return nil, err
	}
	result := `"result":` + cmp.Or(child.Result, "null")
	if child.ResultNote != "" {
		result = `"resultNote":` + value.Encode(child.ResultNote)
	}
	output := value.JSON(fmt.Sprintf(`{"runId":"%s","status":"%s",%s,"outputs":%s}`, child.ID, child.Status, result, child.Outputs()))
	switch {
	case len(output) > value.MaxBytes:
		return tooLarge, nil
	case child.Status == run.Completed && j.readsLeftOut(child):
		return run.Failure{Message: childLeftOut, Cause: run.CauseUntried, Output: output}, nil
	case child.Status == run.Completed:
		return run.Done{Output: output}, nil
	case child.Status == run.Cancelled:
		return run.Failure{Message: "the child run was cancelled", Output: output}, nil
	default:
		return j.childFailure(ctx, child, "the child run failed. "+child.Stop.String(), output)
	}
}

func (j *job) collectTool(ctx context.Context) (run.Outcome, error) {
	child, err := j.Run(ctx, j.tenant(), j.task.Child, Detail{Ends: true, Visits: 1})
	if err != nil {
		return nil, err
	}
	result, failure := toolResult(child)
	if failure != "" {
		return j.childFailure(ctx, child, failure, "")
	}
	if child.ResultNote != "" && j.step.OutputReads != nil {
		return run.Failure{Message: childLeftOut, Cause: run.CauseUntried}, nil
	}
	return run.Done{Output: cmp.Or(result, "null")}, nil
}

// toolResult is what a workflow that was called as a tool has given.
func toolResult(child *Run) (result value.JSON, failure string) {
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
func (j *job) childFailure(ctx context.Context, child *Run, message string, output value.JSON) (run.Failure, error) {
	failure := run.Failure{Message: value.Shorten(message, 3000), Output: output, Transient: j.step.Retry.Own}
	switch child.Stop.Cause {
	case run.CauseTooDeep: // If each level tried again, the tries would multiply.
		return run.Failure{Message: errTooDeep.Error(), Cause: run.CauseTooDeep, Output: output}, nil
	case run.CauseUntried:
		err := j.checkBudgets(ctx)
		if run.CauseOf(err) == "" {
			return failure, err
		}
		failure.Cause, failure.Transient = run.CauseUntried, false
	}
	return failure, nil
}

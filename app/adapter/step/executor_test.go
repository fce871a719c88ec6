package step

import (
	"slices"
	"testing"

	"millrace/app/core/workflow"
)

func TestEveryStepTypeHasAnExecutor(t *testing.T) {
	for _, stepType := range append(slices.Clone(workflow.StepTypes), workflow.ResultType) {
		if executors[stepType].execute == nil {
			t.Errorf("the step type %q needs a line in executors, in executor.go", stepType.Name)
		}
	}
}

func TestEveryExecutorHasAStepType(t *testing.T) {
	for stepType := range executors {
		if stepType != workflow.ResultType && !slices.Contains(workflow.StepTypes, stepType) {
			t.Errorf("the step type %q has an executor, but is not listed in workflow.StepTypes", stepType.Name)
		}
	}
}

package format

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// writeTasks returns a workflow as a tasks file, without what that format can't express.
func writeTasks(r *resource.Resource) *value.Object {
	file := value.NewObject("version", tasksVersion, "title", cmp.Or(r.Title, r.Name))
	setText(file, "description", r.Description)
	writeTasksWorkflow(file, r.Workflow)
	return file
}

// writeTasksWorkflow writes a workflow into the top of a file, or into the field of the task that holds it.
func writeTasksWorkflow(into *value.Object, def *workflow.Definition) {
	setText(into, "description", def.Description)
	if inputs := writeInputs(def); inputs.Len() > 0 {
		into.Set("inputs", inputs)
	}
	tasks := value.NewObject()
	previousID := ""
	for _, s := range def.Steps {
		tasks.Set(s.ID, writeTask(s, previousID))
		previousID = s.ID
	}
	into.Set("tasks", tasks)
}

func writeTask(s *workflow.Step, previousID string) *value.Object {
	task := value.NewObject()
	copyMember(task, "title", s.Spec, "name")
	writeNeeds(task, s, previousID)
	copyMember(task, "run_when", s.Spec, "runWhen")
	copyMember(task, "if", s.Spec, "if")
	copyMember(task, "else_of", s.Spec, "elseOf")
	copyMember(task, "foreach", s.Spec, "foreach")
	copyMember(task, "concurrency", s.Spec, "concurrency")
	writeTaskKind(task, s)
	if s.Loop != nil {
		loop := s.Spec.Object("loop").Without("delaySeconds")
		if s.Spec.Object("loop").Has("delaySeconds") {
			loop.Set("delayMs", inMilliseconds(s.Loop.Delay))
		}
		task.Set("loop", loop)
	}
	writeRetries(task, s)
	if s.ContinueOnError {
		task.Set("required", false)
	}
	if inSeconds(s.Timeout) != defaultTimeoutSeconds {
		task.Set("timeoutMs", inMilliseconds(s.Timeout))
	}
	return task
}

// writeNeeds lists a step's needs, unless they are the ones that readNeeds would give it anyway.
func writeNeeds(task *value.Object, s *workflow.Step, previousID string) {
	var needs, implied []string
	for _, need := range s.Needs {
		needs = append(needs, need.Step)
	}
	if previousID != "" && s.ElseOf == "" {
		implied = []string{previousID}
	}
	isEmptyList := s.Needs != nil && len(needs) == 0
	if isEmptyList || !slices.Equal(needs, implied) {
		task.Set("needs", value.List(needs))
	}
}

func writeRetries(task *value.Object, s *workflow.Step) {
	switch {
	case hasOwnRetryDelay(s):
		delay := inMilliseconds(s.Retry.Backoff(1))
		task.Set("retries", value.NewObject("maxAttempts", value.Int(s.Retry.MaxAttempts), "delayMs", delay))
	case s.Spec.Object("retry") != nil || s.CanRetry() && s.Retry.MaxAttempts > 1:
		task.Set("retries", value.Int(s.Retry.MaxAttempts-1))
	}
}

func inMilliseconds(d time.Duration) value.Number {
	return value.Number(strconv.FormatFloat(float64(d.Microseconds())/1000, 'f', -1, 64))
}

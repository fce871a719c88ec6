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

func writeTasks(r *resource.Resource) *value.Object {
	file := value.NewObject("version", tasksVersion, "title", cmp.Or(r.Title, r.Name))
	setText(file, "description", r.Description)
	return writeTaskList(file, r.Workflow)
}

// writeTaskList adds a workflow to the top of a file, or to the block of a task that holds it.
func writeTaskList(file *value.Object, def *workflow.Definition) *value.Object {
	setText(file, "description", def.Description)
	inputs, tasks := value.NewObject(), value.NewObject()
	for i, declared := range def.Spec.Objects("inputs") {
		input := value.NewObject("type", def.Inputs[i].Type)
		for key, v := range declared.Without("name").All() {
			input.Set(key, v)
		}
		inputs.Set(def.Inputs[i].Name, input)
	}
	if inputs.Len() > 0 {
		file.Set("inputs", inputs)
	}
	above := ""
	for _, s := range def.Steps {
		tasks.Set(s.ID, writeTask(s, above))
		above = s.ID
	}
	file.Set("tasks", tasks)
	return file
}

func inMilliseconds(d time.Duration) value.Number {
	return value.Number(strconv.FormatFloat(float64(d.Microseconds())/1000, 'f', -1, 64))
}

func writeTask(s *workflow.Step, above string) *value.Object {
	task := value.NewObject()
	copyAs(task, "title", s.Spec, "name")
	var needs, implied []string
	for _, need := range s.Needs {
		needs = append(needs, need.Step)
	}
	if above != "" && s.ElseOf == "" {
		implied = []string{above}
	}
	if !slices.Equal(needs, implied) || s.Needs != nil && len(needs) == 0 {
		task.Set("needs", value.List(needs))
	}
	for _, names := range [][2]string{{"run_when", "runWhen"}, {"if", "if"}, {"else_of", "elseOf"}, {"foreach", "foreach"}, {"concurrency", "concurrency"}} {
		copyAs(task, names[0], s.Spec, names[1])
	}
	writeExecutor(task, s)
	if s.Loop != nil {
		loop := s.Spec.Object("loop").Without("delaySeconds")
		if s.Spec.Object("loop").Has("delaySeconds") {
			loop.Set("delayMs", inMilliseconds(s.Loop.Delay))
		}
		task.Set("loop", loop)
	}
	switch own := s.Spec.Object("retry"); {
	case own.Has("initialIntervalSeconds") || s.CanRetry() && s.Retry.Backoff(1) != time.Second:
		task.Set("retries", value.NewObject("maxAttempts", value.Int(s.Retry.MaxAttempts), "delayMs", inMilliseconds(s.Retry.Backoff(1))))
	case own != nil || s.CanRetry() && s.Retry.MaxAttempts > 1:
		task.Set("retries", value.Int(s.Retry.MaxAttempts-1))
	}
	if s.ContinueOnError {
		task.Set("required", false)
	}
	if seconds(s.Timeout) != foreignTimeout {
		task.Set("timeoutMs", inMilliseconds(s.Timeout))
	}
	return task
}

func writeExecutor(task *value.Object, s *workflow.Step) {
	block := s.Spec.Object(s.Type.Name)
	for _, e := range executors {
		if e.stepType != s.Type || e.name == "agent" && !block.Has("agent") {
			continue
		}
		if e.byUses() {
			task.Set("uses", e.name)
		}
		for _, names := range e.fields {
			copyAs(task, names[0], block, names[1])
		}
		if s.Inline != nil {
			task.Set("workflow", writeTaskList(value.NewObject(), s.Inline))
		}
		return
	}
}

// writeYAML folds no line, which would split a placeholder.

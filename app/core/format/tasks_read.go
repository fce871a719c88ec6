package format

import (
	"strconv"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// readTasks translates a tasks file into a native spec, and sets the title of r.
// If the file has no tasks, it clears the kind of r, so that the spec is not checked as well.
func readTasks(doc document, r *resource.Resource, check field.Checker) document {
	spec, top := readTasksWorkflow(newSource(doc), nil, 0, check)
	r.Title = top.get("title").text()
	if !top.get("tasks").present {
		r.Kind = ""
	}
	return spec.document
}

// readTasksWorkflow translates a file's workflow, or one inside a task that passes it the named inputs.
// It also returns the workflow as it was checked.
func readTasksWorkflow(unchecked source, passed []string, depth int, check field.Checker) (spec target, top source) {
	top = unchecked.checked(tasksFields, check)
	spec = newTarget(top)
	spec.set("description", top.get("description"))
	spec.setDefaultRetry(top, top.get("retries"))

	var steps []document
	previousID := ""
	for _, id := range top.get("tasks").keys() {
		task := top.get("tasks").get(id)
		step := readTask(task, id, previousID)
		readRetries(step, task.get("retries"), check)
		needsWorkspace := readTaskKind(step, task, unchecked.get("tasks").get(id), depth, check)
		if needsWorkspace {
			spec.child("workspace", task)
		}
		steps = append(steps, step.document)
		if workflow.IDPattern.MatchString(id) {
			previousID = id
		}
	}
	spec.setSteps(top.get("tasks"), steps)
	readInputs(spec, top.get("inputs"), passed, check)
	return spec, top
}

// readTask translates the fields that tasks of every kind have, apart from retries.
func readTask(task source, id, previousID string) target {
	step := newTarget(task)
	step.set("id", task.with(id))
	step.set("name", task.get("title"))
	readNeeds(step, task, previousID)
	step.set("runWhen", task.get("run_when"))
	step.set("if", task.get("if").unless(nil).unless(""))
	step.set("elseOf", task.get("else_of"))
	step.set("foreach", task.get("foreach"))
	step.set("concurrency", task.get("concurrency"))
	if loop := task.get("loop"); loop.present {
		step.child("loop", loop).set("until", loop.get("until"))
		step.setIn("loop", "maxRounds", loop.get("maxRounds"))
		step.setIn("loop", "delaySeconds", loop.get("delayMs").convert(millisecondsToSeconds))
	}
	step.set("timeoutSeconds", task.get("timeoutMs").convert(millisecondsToSeconds).or(task.with(defaultTimeoutSeconds)))
	if required := task.get("required"); required.value == false {
		step.set("continueOnError", required.with(true))
	}
	return step
}

// readNeeds sets a step's needs. A task that names none, and is no other's else, needs the task above it.
func readNeeds(step target, task source, previousID string) {
	needs := task.get("needs")
	switch {
	case needs.present:
		var ids []document
		for i, id := range field.Texts(needs.value) {
			place := needs.get(strconv.Itoa(i)).or(needs) // A single need may be written without a list.
			ids = append(ids, place.with(id).document())
		}
		step.setList("needs", needs, ids)
	case previousID != "" && !task.get("else_of").present:
		step.setList("needs", task, []document{task.with(previousID).document()})
	case task.get("run_when").present:
		step.set("needs", task.with([]any{}))
	}
}

// readRetries translates a task's retries, which are a number or an object.
func readRetries(step target, retries source, check field.Checker) {
	if _, ok := retries.value.(*value.Object); ok {
		retries = retries.checked(retriesFields, check)
		step.setIn("retry", "maximumAttempts", retries.get("maxAttempts"))
		step.setIn("retry", "initialIntervalSeconds", retries.get("delayMs").convert(millisecondsToSeconds))
		return
	}
	if retries.value == nil {
		return
	}
	count, err := maxRetriesField.Convert(retries.value)
	if err != nil {
		check.Errorf(retries.at, "%v", err)
		return
	}
	step.setIn("retry", "maximumAttempts", retries.with(retriesToAttempts(count)))
}

// millisecondsToSeconds converts a checked number.
func millisecondsToSeconds(ms any) any {
	d := time.Duration(ms.(value.Number).Float() * float64(time.Millisecond))
	return inSeconds(d.Round(time.Microsecond))
}

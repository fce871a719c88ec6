package format

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const (
	tasksFamily  = "agent-workflow/"
	tasksVersion = tasksFamily + "v1"
	maxMillis    = float64(workflow.MaxWait / time.Millisecond)
)

var tasksFields = []field.Field{
	{Name: "version", Kind: field.Choice, Options: []string{tasksVersion}},
	{Name: "title", Pattern: resource.Printable},
	{Name: "description"},
	{Name: "inputs", Kind: field.Map, Item: anything, Help: "By name, a default value or {type, description, default, required}."},
	{Name: "tasks", Kind: field.Map, Required: true, Item: &field.Field{Kind: field.Object, Fields: taskFields}, Help: "Give the tasks, each under its id."},
}

var attemptsFields = []field.Field{
	{Name: "maxAttempts", Kind: field.Integer, Required: true, Min: 1, Max: 1000, Help: "Say how many attempts to make, the first included."},
	{Name: "delayMs", Kind: field.Number, Max: maxMillis},
}

var taskFields = []field.Field{
	{Name: "title", Help: "What pages call the task."},
	{Name: "description", Help: "Ignored."},
	{Name: "needs", Kind: field.List, Item: &field.Field{}, Single: true, Help: "The tasks to wait for; by default, the one above."},
	{Name: "run_when", Kind: field.Choice, Options: []string{"all", "any", "always"}},
	{Name: "if", Kind: field.Any},
	{Name: "else_of"},
	{Name: "foreach", Kind: field.Any},
	{Name: "concurrency", Kind: field.Integer, Min: 1, Max: 1000},
	{Name: "loop", Kind: field.Object, Fields: []field.Field{
		{Name: "until", Kind: field.Any},
		{Name: "maxRounds", Kind: field.Integer, Min: 1, Max: workflow.MaxRounds},
		{Name: "delayMs", Kind: field.Number, Max: maxMillis},
	}},
	{Name: "retries", Kind: field.Any, Help: "How often to try again, or {maxAttempts, delayMs}."},
	{Name: "required", Kind: field.Bool, Help: "With false, the run goes on when this task fails."},
	{Name: "timeoutMs", Kind: field.Number, Min: 1, Max: float64(workflow.MaxTimeout / time.Millisecond)},

	{Name: "command"}, {Name: "run"},
	{Name: "prompt"}, {Name: "agent"}, {Name: "message"}, {Name: "provider"}, {Name: "model"}, {Name: "output_schema", Kind: field.Map, Item: anything},
	{Name: "tool"}, {Name: "params", Kind: field.Map, Item: anything},
	{Name: "uses", Kind: field.Choice, Options: []string{"transform", "workflow"}},
	{Name: "value", Kind: field.Any},
	{Name: "workflowId"}, {Name: "workflow", Kind: field.Any}, {Name: "inputs", Kind: field.Map, Item: anything},
}

// executor is a kind of task. Its fields pair the task's own name with the native block's; the first says what the task is.
type executor struct {
	name     string
	stepType *workflow.StepType
	fields   [][2]string
}

var modelSettings = [][2]string{{"provider", "provider"}, {"model", "model"}, {"output_schema", "outputSchema"}}

var executors = []executor{
	{"transform", workflow.Transform, [][2]string{{"value", "value"}}},
	{"workflow", workflow.Subworkflow, [][2]string{{"workflowId", "workflow"}, {"workflow", "inline"}, {"inputs", "inputs"}}},
	{"command", workflow.Command, [][2]string{{"command", "command"}}},
	{"run", workflow.Command, [][2]string{{"run", "command"}}},
	{"agent", workflow.Prompt, slices.Concat([][2]string{{"agent", "agent"}, {"message", "prompt"}}, modelSettings)},
	{"prompt", workflow.Prompt, slices.Concat([][2]string{{"prompt", "prompt"}}, modelSettings)},
	{"tool", workflow.Tool, [][2]string{{"tool", "tool"}, {"params", "with"}}},
}

// byUses is true of the executors that are chosen with uses, not by a field of their own name.
func (e executor) byUses() bool { return e.fields[0][0] != e.name }

func readTasks(doc document, r *resource.Resource, check field.Checker) document {
	top := source{value: doc.value, present: true, lines: doc.lines}
	spec, checked := readTaskList(top, nil, 0, check)
	if r.Title = checked.get("title").text(); !checked.get("tasks").present {
		r.Kind = "" // There is nothing more to check.
	}
	return spec.document
}

// readTaskList reads a workflow, or one written inside a task that passes it the given inputs.
func readTaskList(given source, passed []string, depth int, check field.Checker) (spec target, top source) {
	top = given.checked(tasksFields, check)
	spec = newTarget(top)
	spec.set("description", top.get("description"))
	spec.startRetries(top, top.get("retries"))
	var steps []document
	above := ""
	for _, id := range top.get("tasks").keys() {
		task := top.get("tasks").get(id)
		step := readTask(task, id, above)
		if readExecutor(step, task, given.get("tasks").get(id), depth, check) {
			spec.child("workspace", task)
		}
		if steps = append(steps, step.document); workflow.IDPattern.MatchString(id) {
			above = id
		}
	}
	spec.setSteps(top.get("tasks"), steps)
	readInputs(spec, top.get("inputs"), passed, check)
	return spec, top
}

func milliseconds(ms any) any {
	return seconds(time.Duration(ms.(value.Number).Float() * float64(time.Millisecond)).Round(time.Microsecond))
}

func readTask(task source, id, above string) target {
	step := newTarget(task)
	step.set("id", task.as(id))
	step.set("name", task.get("title"))
	switch needs := task.get("needs"); {
	case needs.present:
		var ids []document
		for i, id := range field.Texts(needs.value) {
			ids = append(ids, needs.get(strconv.Itoa(i)).or(needs).as(id).document())
		}
		step.setList("needs", needs, ids)
	case above != "" && !task.get("else_of").present:
		step.setList("needs", task, []document{task.as(above).document()})
	case task.get("run_when").present:
		step.set("needs", task.as([]any{}))
	}
	step.set("runWhen", task.get("run_when"))
	step.set("if", withoutEmpty(task.get("if")))
	step.set("elseOf", task.get("else_of"))
	step.set("foreach", task.get("foreach"))
	step.set("concurrency", task.get("concurrency"))
	if loop := task.get("loop"); loop.present {
		step.child("loop", loop).set("until", loop.get("until"))
		step.setIn("loop", "maxRounds", loop.get("maxRounds"))
		step.setIn("loop", "delaySeconds", loop.get("delayMs").convert(milliseconds))
	}
	step.set("timeoutSeconds", task.get("timeoutMs").convert(milliseconds).or(task.as(foreignTimeout)))
	if required := task.get("required"); required.value == any(false) {
		step.set("continueOnError", required.as(true))
	}
	return step
}

func readRetries(step target, retries source, check field.Checker) {
	if _, long := retries.value.(*value.Object); long {
		retries = retries.checked(attemptsFields, check)
		step.setIn("retry", "maximumAttempts", retries.get("maxAttempts"))
		step.setIn("retry", "initialIntervalSeconds", retries.get("delayMs").convert(milliseconds))
	} else if count, err := retryCount.Convert(retries.value); err == nil {
		step.setIn("retry", "maximumAttempts", retries.as(plusOne(count)))
	} else if retries.value != nil {
		check.Errorf(retries.at, "%v", err)
	}
}

// readExecutor reports whether the task needs a workspace. written is the task before it was checked.
func readExecutor(step target, task, written source, depth int, check field.Checker) (workspace bool) {
	readRetries(step, task.get("retries"), check)
	chosen := slices.DeleteFunc(slices.Clone(executors), func(e executor) bool {
		return e.byUses() && task.get("uses").text() != e.name || !e.byUses() && !task.get(e.name).present
	})
	if len(chosen) != 1 {
		// A field that was refused may be the missing one, and has been reported.
		if len(chosen) > 1 {
			check.Errorf(task.at, "has both %s and %s, and a task does one thing; keep one, or split it in two", chosen[0].name, chosen[1].name)
		} else if len(written.keys()) == len(task.keys()) {
			check.Errorf(task.at, "doesn't say what to do; give it one of command, run, prompt, agent, tool or uses")
		}
		step.standIn(task)
		return false
	}
	e := chosen[0]
	e.refuseOthersFields(task, check)
	step.set("type", task.get("uses").or(task.get(e.name)).as(e.stepType.Name))
	block := step.child(e.stepType.Name, task)
	for _, names := range e.fields {
		block.expect(names[1], task.get(names[0]))
	}
	if e.stepType == workflow.Subworkflow {
		return readSubworkflow(step, task, depth, check)
	}
	return e.stepType.Workspace
}

func (e executor) refuseOthersFields(task source, check field.Checker) {
	has := func(e executor, key string) bool {
		return slices.ContainsFunc(e.fields, func(names [2]string) bool { return names[0] == key })
	}
	for _, key := range task.keys() {
		var owners []string
		for _, other := range executors {
			if has(other, key) {
				owners = append(owners, other.name)
			}
		}
		if owners != nil && !has(e, key) {
			check.Errorf(task.at.Key(key), "is for %s tasks, not for %s tasks; remove it", strings.Join(owners, " and "), e.name)
		}
	}
}

func readSubworkflow(step target, task source, depth int, check field.Checker) (workspace bool) {
	inline := task.get("workflow")
	switch {
	case inline.present == task.get("workflowId").present:
		check.Errorf(task.at, "needs either workflowId or workflow, and not both")
	case !inline.present, depth == workflow.MaxDepth: // The native check refuses one that is too deep.
		return false
	default:
		spec, top := readTaskList(inline, task.get("inputs").keys(), depth+1, check)
		if top.get("tasks").present {
			step.child(workflow.Subworkflow.Name, task).attach("inline", spec.document)
			return spec.object().Has("workspace")
		}
	}
	// The mistake has been reported, so a block that is valid takes its place.
	step.attach(workflow.Subworkflow.Name, task.as(value.NewObject("inline", value.NewObject("steps", []any{standInStep}))).document())
	return false
}

var standInStep = value.NewObject("id", "none", "type", workflow.Transform.Name, workflow.Transform.Name, value.NewObject("value", nil))

package format

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// taskKind is one of the things that a task can do.
type taskKind struct {
	name string
	// byUses is set if a task chooses the kind with "uses: name". Otherwise it does so by having a field of that name.
	byUses   bool
	stepType *workflow.StepType
	fields   []fieldNames
}

// fieldNames is the name of one field in a task and in a native step.
type fieldNames struct{ task, native string }

var modelFields = []fieldNames{
	{task: "provider", native: "provider"},
	{task: "model", native: "model"},
	{task: "output_schema", native: "outputSchema"},
}

// taskKinds lists every kind. Of two with the same step type, an export uses the first that fits.
var taskKinds = []taskKind{
	{name: "transform", byUses: true, stepType: workflow.Transform, fields: []fieldNames{
		{task: "value", native: "value"},
	}},
	{name: "workflow", byUses: true, stepType: workflow.Subworkflow, fields: []fieldNames{
		{task: "workflowId", native: "workflow"},
		{task: "workflow", native: "inline"},
		{task: "inputs", native: "inputs"},
	}},
	{name: "command", stepType: workflow.Command, fields: []fieldNames{
		{task: "command", native: "command"},
	}},
	{name: "run", stepType: workflow.Command, fields: []fieldNames{
		{task: "run", native: "command"},
	}},
	{name: "agent", stepType: workflow.Prompt, fields: append([]fieldNames{
		{task: "agent", native: "agent"},
		{task: "message", native: "prompt"},
	}, modelFields...)},
	{name: "prompt", stepType: workflow.Prompt, fields: append([]fieldNames{
		{task: "prompt", native: "prompt"},
	}, modelFields...)},
	{name: "tool", stepType: workflow.Tool, fields: []fieldNames{
		{task: "tool", native: "tool"},
		{task: "params", native: "with"},
	}},
}

func (k taskKind) isChosenBy(task source) bool {
	if k.byUses {
		return task.get("uses").text() == k.name
	}
	return task.get(k.name).present
}

func (k taskKind) hasField(name string) bool {
	return slices.ContainsFunc(k.fields, func(f fieldNames) bool { return f.task == name })
}

// findTaskKind returns the kind of a checked task, or reports that it has none or several.
// unchecked is the task as it was written.
func findTaskKind(task, unchecked source, check field.Checker) (taskKind, bool) {
	var chosen []taskKind
	for _, kind := range taskKinds {
		if kind.isChosenBy(task) {
			chosen = append(chosen, kind)
		}
	}
	if len(chosen) == 1 {
		return chosen[0], true
	}
	if len(chosen) > 1 {
		const message = "has both %s and %s, and a task does one thing; keep one, or split it in two"
		check.Errorf(task.at, message, chosen[0].name, chosen[1].name)
		return taskKind{}, false
	}
	// If the check dropped a field, that may be the missing one, and it has been reported.
	if len(unchecked.keys()) == len(task.keys()) {
		check.Errorf(task.at, "doesn't say what to do; give it one of command, run, prompt, agent, tool or uses")
	}
	return taskKind{}, false
}

// reportForeignFields reports the fields of a task that only other kinds have.
func (k taskKind) reportForeignFields(task source, check field.Checker) {
	for _, key := range task.keys() {
		if k.hasField(key) {
			continue
		}
		var owners []string
		for _, other := range taskKinds {
			if other.hasField(key) {
				owners = append(owners, other.name)
			}
		}
		if len(owners) > 0 {
			const message = "is for %s tasks, not for %s tasks; remove it"
			check.Errorf(task.at.Key(key), message, strings.Join(owners, " and "), k.name)
		}
	}
}

// readTaskKind sets a step's type and block, and reports whether the step needs a workspace.
func readTaskKind(step target, task, unchecked source, depth int, check field.Checker) (needsWorkspace bool) {
	kind, ok := findTaskKind(task, unchecked, check)
	if !ok {
		step.setStubType(task)
		return false
	}
	kind.reportForeignFields(task, check)
	step.set("type", task.get("uses").or(task.get(kind.name)).with(kind.stepType.Name))
	block := step.child(kind.stepType.Name, task)
	for _, f := range kind.fields {
		block.setOrReserve(f.native, task.get(f.task))
	}
	if kind.stepType == workflow.Subworkflow {
		return readSubworkflow(step, task, depth, check)
	}
	return kind.stepType.UsesWorkspace
}

// readSubworkflow translates the workflow that is written inside a task, and reports whether it needs a workspace.
func readSubworkflow(step target, task source, depth int, check field.Checker) (needsWorkspace bool) {
	inline := task.get("workflow")
	if inline.present == task.get("workflowId").present {
		check.Errorf(task.at, "needs either workflowId or workflow, and not both")
		setStubSubworkflow(step, task)
		return false
	}
	if !inline.present || depth == workflow.MaxDepth { // The check of the native spec refuses one that is too deep.
		return false
	}
	spec, checked := readTasksWorkflow(inline, task.get("inputs").keys(), depth+1, check)
	if !checked.get("tasks").present {
		setStubSubworkflow(step, task)
		return false
	}
	step.child(workflow.Subworkflow.Name, task).attach("inline", spec.document)
	return spec.object().Has("workspace")
}

// setStubSubworkflow puts a valid block in place of one whose mistake has been reported, so that it isn't reported twice.
func setStubSubworkflow(step target, task source) {
	transform := workflow.Transform.Name
	stub := value.NewObject("id", "none", "type", transform, transform, value.NewObject("value", nil))
	block := value.NewObject("inline", value.NewObject("steps", []any{stub}))
	step.set(workflow.Subworkflow.Name, task.with(block))
}

// writeTaskKind adds the fields that say what a step does. It adds none if no kind of task does that.
func writeTaskKind(task *value.Object, s *workflow.Step) {
	block := s.Spec.Object(s.Type.Name)
	for _, kind := range taskKinds {
		if kind.stepType != s.Type || kind.name == "agent" && !block.Has("agent") {
			continue
		}
		if kind.byUses {
			task.Set("uses", kind.name)
		}
		for _, f := range kind.fields {
			copyMember(task, f.task, block, f.native)
		}
		if s.Inline != nil {
			inline := value.NewObject()
			writeTasksWorkflow(inline, s.Inline)
			task.Set("workflow", inline)
		}
		return
	}
}

package format

import (
	"cmp"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

var (
	anything   = &field.Field{Kind: field.Any}
	goDuration = field.NewPattern(`0|(?:(?:\d+\.?\d*|\.\d+)(?:[nuµμm]?s|m|h))+`, `a duration with its unit, such as "30s", "10m" or "1h30m"`)
	retryCount = field.Field{Name: "max_retries", Kind: field.Integer, Max: 999, Help: "How often to try again after a failure."}
)

var goagentsFields = []field.Field{
	{Name: "id", Pattern: resource.AliasPattern, Help: "Kept as another name for the workflow."},
	{Name: "name", Pattern: resource.Printable, Help: "The workflow's title."},
	{Name: "description"},
	{Name: "version", Kind: field.Any, Help: "Ignored: Millrace numbers versions itself."},
	{Name: "dsl_hash", Kind: field.Any, Help: "Ignored."},
	{Name: "status", Kind: field.Any, Help: "Ignored."},
	{Name: "enabled", Kind: field.Any, Help: "Ignored: an imported workflow is never enabled, and an applied one is."},
	{Name: "trigger", Kind: field.Object, Fields: []field.Field{
		{Name: "type", Kind: field.Choice, Required: true, Options: []string{"manual", "http", "schedule", "cron", "poll"}, Help: "Say how runs start."},
		{Name: "config", Kind: field.Map, Item: anything},
	}},
	{Name: "variables", Kind: field.Map, Item: anything},
	{Name: "settings", Kind: field.Object, Fields: []field.Field{{Name: "timeout", Pattern: goDuration}, retryCount, {Name: "error_workflow_id"}}},
	{Name: "input_schema", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: workflow.InputFields}},
	{Name: "steps", Kind: field.List, Required: true, Item: &field.Field{Kind: field.Object, Fields: nodeFields}, Help: "List the workflow's steps."},
}

// triggerKinds gives the native trigger of each type but manual, which every workflow has.
var triggerKinds = map[string]string{"http": "webhook", "schedule": "schedule", "cron": "schedule", "poll": "poll"}

// nodeTypes maps the format's own node types. Each native type's name is one too.
var nodeTypes = map[string]*workflow.StepType{"llm": workflow.Agent, "slack-send": workflow.Integration, "connector": workflow.Integration}

func findNodeType(name string) *workflow.StepType {
	return cmp.Or(workflow.FindStepType(name), nodeTypes[name])
}

func nodeTypeNames() []string {
	names := []string{"llm", "slack-send", "connector"}
	for _, t := range workflow.StepTypes {
		names = append(names, t.Name)
	}
	return names
}

var nodeFields = []field.Field{
	{Name: "id", Required: true, Pattern: workflow.IDPattern, Help: "Give the step an id."},
	{Name: "name"},
	{Name: "type", Kind: field.Choice, Required: true, Options: nodeTypeNames(), Help: "Say what kind of node this is."},
	{Name: "depends_on", Kind: field.List, Item: &field.Field{}},
	{Name: "branch_deps", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: []field.Field{
		{Name: "step_id", Required: true, Help: "Name the condition or switch."},
		{Name: "branch", Required: true, Help: "Say which way it must have gone."},
	}}},
	{Name: "config", Kind: field.Map, Item: anything},
	{Name: "timeout", Pattern: goDuration},
	retryCount,
	{Name: "retry_delay", Pattern: goDuration},
	{Name: "condition", Kind: field.Any},
	{Name: "continue_on", Kind: field.Choice, Options: []string{"error"}},
	{Name: "position", Kind: field.Any},
}

func readGoagents(doc document, r *resource.Resource, check field.Checker) document {
	top := source{value: doc.value, present: true, lines: doc.lines}.checked(goagentsFields, check)
	r.Alias, r.Title = top.get("id").text(), top.get("name").text()
	spec, settings := newTarget(top), top.get("settings")
	spec.set("description", top.get("description"))
	readInputSchema(spec, top.get("input_schema"))
	spec.set("variables", top.get("variables"))
	readTrigger(spec, top.get("trigger"), check)
	spec.startRetries(settings, settings.get("max_retries"))
	spec.setIn("settings", "timeoutSeconds", readTimeout(settings.get("timeout"), workflow.MaxWait, check))
	spec.setIn("settings", "errorWorkflow", settings.get("error_workflow_id"))

	var steps []document
	for _, node := range top.get("steps").items() {
		step := readNode(node, check)
		if !node.get("id").present {
			step.set("id", node.as("step-"+node.at[1]))
		}
		if workflow.FindStepType(step.object().Text("type")).Workspace {
			spec.child("workspace", node)
		}
		steps = append(steps, step.document)
	}
	if !top.get("steps").present {
		r.Kind = "" // There is nothing more to check.
	}
	spec.setSteps(top.get("steps"), steps)
	return spec.document
}

// readInputSchema leaves out an input without a name, which has been reported.
func readInputSchema(spec target, schema source) {
	var inputs []document
	for _, input := range schema.items() {
		if input.get("name").present {
			inputs = append(inputs, input.document())
		}
	}
	if schema.present {
		spec.setList("inputs", schema, inputs)
	}
}

func readDuration(s source, limit time.Duration, check field.Checker) source {
	return s.convert(func(text any) any {
		d, err := time.ParseDuration(value.Text(text))
		if err != nil || d > limit {
			check.Errorf(s.at, "is longer than the limit of %s", writeDuration(limit))
		}
		return seconds(min(d, limit))
	})
}

// readTimeout takes zero as none, since that is how a program writes one that isn't set.
func readTimeout(s source, limit time.Duration, check field.Checker) source {
	s = readDuration(s, limit, check)
	s.present = s.present && s.value != any(value.Int(0))
	return s
}

func readTrigger(spec target, trigger source, check field.Checker) {
	name, config := trigger.get("type").text(), trigger.get("config")
	if name == "manual" && len(config.keys()) > 0 {
		check.Errorf(config.at, "a manual trigger has no settings; leave this empty")
	}
	kind := triggerKinds[name]
	if kind == "" {
		return
	}
	native := spec.child("triggers", trigger).child(kind, config)
	native.set("enabled", trigger.as(true))
	if kind == "webhook" {
		native.set("payload", trigger.as(true))
	}
	readConfig(native, config, workflow.TriggerFields(kind), check)
}

func readNode(node source, check field.Checker) target {
	step := newTarget(node)
	step.set("id", node.get("id"))
	step.set("name", node.get("name"))
	step.set("if", withoutEmpty(node.get("condition")))
	if node.get("type").text() != workflow.Approval.Name { // There, a timeout is warned of as a likely mistake.
		step.set("timeoutSeconds", node.as(foreignTimeout))
	}
	step.set("timeoutSeconds", readTimeout(node.get("timeout"), workflow.MaxTimeout, check))
	step.setIn("retry", "maximumAttempts", node.get("max_retries").convert(plusOne))
	step.setIn("retry", "initialIntervalSeconds", readDuration(node.get("retry_delay"), workflow.MaxWait, check))
	step.set("continueOnError", node.get("continue_on").convert(func(any) any { return true }))
	step.set("position", node.get("position"))
	readDependencies(step, node)

	name, config := node.get("type").text(), node.get("config")
	stepType := findNodeType(name)
	if stepType == nil {
		step.standIn(node)
		return step
	}
	step.set("type", node.get("type").as(stepType.Name))
	if block := step.child(stepType.Name, config); name == "slack-send" {
		readSlack(block, config, check)
	} else {
		readConfig(block, config, stepType.Fields, check)
	}
	return step
}

func withoutEmpty(s source) source {
	s.present = s.present && s.value != nil && s.value != any("")
	return s
}

func readDependencies(step target, node source) {
	var needs []document
	for _, id := range node.get("depends_on").items() {
		if id.value != nil {
			needs = append(needs, id.document())
		}
	}
	for _, dependency := range node.get("branch_deps").items() {
		if dependency.get("step_id").present {
			need := newTarget(dependency)
			need.set("step", dependency.get("step_id"))
			need.set("branch", dependency.get("branch"))
			needs = append(needs, need.document)
		}
	}
	if needs != nil {
		step.setList("needs", node.get("depends_on").or(node.get("branch_deps")), needs)
		step.set("runWhen", node.as(string(workflow.Any)))
	}
}

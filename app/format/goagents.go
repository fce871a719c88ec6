package format

import (
	"slices"
	"strings"
	"time"

	"millrace/app/field"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
)

var (
	anything   = &field.Field{Kind: field.Any}
	goDuration = field.NewPattern(`0|(?:\d{1,9}(?:\.\d+)?(?:ms|s|m|h))+`, `a duration with its unit, such as "30s", "10m" or "1h30m"`)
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

// nodeTypes maps the format's own node types. Each native type's name is one too.
var nodeTypes = map[string]*workflow.StepType{"llm": workflow.Agent, "slack-send": workflow.Integration, "connector": workflow.Integration}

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

var slackFields = []field.Field{
	{Name: "channel", Required: true, Help: "Name the channel."},
	{Name: "message", Required: true, Help: "Give the message."},
	{Name: "api_credential"}, {Name: "apiCredential"},
}

const slack = "slack"

func readGoagents(doc document, r *resource.Resource, check field.Checker) document {
	top := source{value: doc.value, present: true, lines: doc.lines}.checked(goagentsFields, check)
	r.Alias, r.Title = top.get("id").text(), top.get("name").text()
	spec, settings := newTarget(top), top.get("settings")
	spec.set("description", top.get("description"))
	spec.set("inputs", withoutBroken(top.get("input_schema"), "name"))
	spec.set("variables", top.get("variables"))
	readTrigger(spec, top.get("trigger"), check)
	spec.startRetries(settings, settings.get("max_retries"))
	spec.setIn("settings", "timeoutSeconds", readTimeout(settings.get("timeout"), check))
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
	spec.setList("steps", top.get("steps"), steps)
	return spec.document
}

// withoutBroken drops a list if an item has lost its required member, which has been reported.
func withoutBroken(list source, required string) source {
	if slices.ContainsFunc(list.items(), func(item source) bool { return !item.get(required).present }) {
		return list.as([]any{})
	}
	return list
}

func readDuration(s source, check field.Checker) source {
	return s.convert(func(text any) any {
		d, err := time.ParseDuration(value.Text(text))
		if err != nil {
			check.Errorf(s.at, "is too long; use %s", goDuration.Rule)
		}
		return seconds(d)
	})
}

// readTimeout takes zero as none, since that is how a program writes one that isn't set.
func readTimeout(s source, check field.Checker) source {
	s = readDuration(s, check)
	s.present = s.present && s.value != any(value.Int(0))
	return s
}

func readTrigger(spec target, trigger source, check field.Checker) {
	kind := map[string]string{"http": "webhook", "schedule": "schedule", "cron": "schedule", "poll": "poll"}[trigger.get("type").text()]
	if kind == "" {
		return
	}
	native := spec.child("triggers", trigger).child(kind, trigger.get("config"))
	native.set("enabled", trigger.as(true))
	if kind == "webhook" {
		native.set("payload", trigger.as(true))
	}
	readConfig(native, trigger.get("config"), workflow.TriggerFields(kind), check)
}

// readConfig copies a config's members under the native names, whichever case they are written in.
func readConfig(block target, config source, fields []field.Field, check field.Checker) {
	given := map[string]string{}
	for _, key := range config.keys() {
		name := key
		for _, f := range fields {
			if key == snakeCase(f.Name) || f.Name == "workflow" && (key == "workflow_id" || key == "workflowId") {
				name = f.Name
			}
		}
		if first, twice := given[name]; twice {
			check.Errorf(config.at.Key(key), "says the same as %s; remove one", first)
		}
		given[name] = key
		block.set(name, config.get(key))
	}
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, r := range name {
		if 'A' <= r && r <= 'Z' {
			snake.WriteByte('_')
		}
		snake.WriteString(strings.ToLower(string(r)))
	}
	return snake.String()
}

func readNode(node source, check field.Checker) target {
	step := newTarget(node)
	step.set("id", node.get("id"))
	step.set("name", node.get("name"))
	step.set("if", withoutEmpty(node.get("condition")))
	step.set("timeoutSeconds", readTimeout(node.get("timeout"), check).or(node.as(foreignTimeout)))
	step.setIn("retry", "maximumAttempts", node.get("max_retries").convert(plusOne))
	step.setIn("retry", "initialIntervalSeconds", readDuration(node.get("retry_delay"), check))
	step.set("continueOnError", node.get("continue_on").convert(func(any) any { return true }))
	step.set("position", node.get("position"))
	readDependencies(step, node)

	name, config := node.get("type").text(), node.get("config")
	stepType := workflow.FindStepType(name)
	if stepType == nil {
		stepType = nodeTypes[name]
	}
	if stepType == nil {
		step.standIn(node)
		return step
	}
	step.set("type", node.get("type").as(stepType.Name))
	if block := step.child(stepType.Name, config); name == "slack-send" {
		readSlack(block, config.checked(slackFields, check))
	} else {
		readConfig(block, config, stepType.Fields, check)
	}
	return step
}

func withoutEmpty(s source) source {
	s.present = s.present && s.value != nil && s.value != any("")
	return s
}

func readSlack(block target, config source) {
	block.set("provider", config.as(slack))
	block.set("action", config.as("send-message"))
	block.set("apiCredential", config.get("api_credential").or(config.get("apiCredential")).or(config.as(slack)))
	block.setIn("with", "channel", config.get("channel"))
	block.setIn("with", "message", config.get("message"))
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

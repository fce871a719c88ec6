package format

import (
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
)

var (
	anyItem         = &field.Field{Kind: field.Any}
	durationPattern = field.NewPattern(
		`0|(?:(?:\d+\.?\d*|\.\d+)(?:[nuµμm]?s|m|h))+`,
		`a duration with its unit, such as "30s", "10m" or "1h30m"`,
	)
	maxRetriesField = field.Field{
		Name: "max_retries", Kind: field.Integer, Max: 999,
		Help: "How often to try again after a failure.",
	}
)

// objectOf declares the items of a list or a map that are objects with the given fields.
func objectOf(fields []field.Field) *field.Field {
	return &field.Field{Kind: field.Object, Fields: fields}
}

// goagentsFields declares the top of a goagents file.
var goagentsFields = []field.Field{
	{Name: "id", Pattern: resource.AliasPattern, Help: "Kept as another name for the workflow."},
	{Name: "name", Pattern: resource.Printable, Help: "The workflow's title."},
	{Name: "description"},
	{Name: "version", Kind: field.Any, Help: "Ignored: Millrace numbers versions itself."},
	{Name: "dsl_hash", Kind: field.Any, Help: "Ignored."},
	{Name: "status", Kind: field.Any, Help: "Ignored."},
	{Name: "enabled", Kind: field.Any, Help: "Ignored: an imported workflow is never enabled, and an applied one is."},
	{Name: "trigger", Kind: field.Object, Fields: []field.Field{
		{
			Name: "type", Kind: field.Choice, Required: true,
			Options: []string{"manual", "http", "schedule", "cron", "poll"},
			Help:    "Say how runs start.",
		},
		{Name: "config", Kind: field.Map, Item: anyItem},
	}},
	{Name: "variables", Kind: field.Map, Item: anyItem},
	{Name: "settings", Kind: field.Object, Fields: []field.Field{
		{Name: "timeout", Pattern: durationPattern},
		maxRetriesField,
		{Name: "error_workflow_id"},
	}},
	{Name: "input_schema", Kind: field.List, Item: objectOf(workflow.InputFields)},
	{Name: "steps", Kind: field.List, Required: true, Item: objectOf(nodeFields), Help: "List the workflow's steps."},
}

// nodeFields declares a step, which the goagents format calls a node.
var nodeFields = []field.Field{
	{Name: "id", Required: true, Pattern: workflow.IDPattern, Help: "Give the step an id."},
	{Name: "name"},
	{Name: "type", Kind: field.Choice, Required: true, Options: nodeTypeNames(), Help: "Say what kind of node this is."},
	{Name: "depends_on", Kind: field.List, Item: &field.Field{}},
	{Name: "branch_deps", Kind: field.List, Item: objectOf([]field.Field{
		{Name: "step_id", Required: true, Help: "Name the condition or switch."},
		{Name: "branch", Required: true, Help: "Say which way it must have gone."},
	})},
	{Name: "config", Kind: field.Map, Item: anyItem},
	{Name: "timeout", Pattern: durationPattern},
	maxRetriesField,
	{Name: "retry_delay", Pattern: durationPattern},
	{Name: "condition", Kind: field.Any},
	{Name: "continue_on", Kind: field.Choice, Options: []string{"error"}},
	{Name: "position", Kind: field.Any},
}

// slackFields declares the config of a slack-send node.
var slackFields = []field.Field{
	{Name: "channel", Required: true, Help: "Name the channel."},
	{Name: "message", Required: true, Help: "Give the message."},
	{Name: "api_credential"},
	{Name: "apiCredential"},
}

// nativeTriggers maps a trigger's type to the native trigger. It lacks manual, which every workflow has.
var nativeTriggers = map[string]string{"http": "webhook", "schedule": "schedule", "cron": "schedule", "poll": "poll"}

// The node types that only the goagents format has. The name of each native step type is a node type too.
const (
	llmNode       = "llm"
	slackNode     = "slack-send"
	connectorNode = "connector"
)

// stepTypeOfNode returns the step type that a node type stands for, or nil if there is none.
func stepTypeOfNode(name string) *workflow.StepType {
	switch name {
	case llmNode:
		return workflow.Agent
	case slackNode, connectorNode:
		return workflow.Integration
	default:
		return workflow.FindStepType(name)
	}
}

func nodeTypeNames() []string {
	names := []string{llmNode, slackNode, connectorNode}
	for _, t := range workflow.StepTypes {
		names = append(names, t.Name)
	}
	return names
}

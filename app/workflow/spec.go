package workflow

import (
	"time"

	"millrace/app/field"
	"millrace/app/value"
)

// The limits of a workflow.
const (
	MaxDeclaredSteps = 2000
	MaxItems         = 100_000
	MaxRounds        = 10_000
	// MaxDepth is how deeply subworkflows may nest.
	MaxDepth = 10
	// MaxTimeout bounds an attempt, and MaxWait a run or any wait in it.
	MaxTimeout = day * time.Second
	MaxWait    = year * time.Second
)

// DefaultMaxSteps is how many steps a run may visit, unless its workflow says otherwise.
const DefaultMaxSteps = 500

// Fields declares a workflow's spec.
var Fields = []field.Field{
	{Name: "description", Form: field.Form{Group: field.Drawn}, Help: "What the workflow does."},
	{Name: "inputs", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: InputFields}, Help: "The values that a run starts with."},
	{Name: "variables", Kind: field.Map, Item: anything, Help: "Fixed values, which templates read as vars."},
	{Name: "triggers", Kind: field.Object, Fields: triggerFields, Help: "How runs may start."},
	{Name: "settings", Kind: field.Object, Fields: settingsFields, Form: field.Form{Label: "Limits and defaults"}, Help: "What bounds a run, and what its steps start from."},
	{Name: "workspace", Kind: field.Object, Form: field.Form{Label: "Give runs a shared workspace", Toggle: true}, Help: "A folder for clones and commands, which goes when the run ends.", Fields: workspaceFields},
	stepIDs("start", "The steps that a run begins at; by default, all that nothing leads to."),
	// A step's fields depend on its type, so compileStep checks them.
	{Name: "steps", Kind: field.List, Item: anything, Required: true, Form: field.Form{Group: field.Drawn}, Help: "List the workflow's steps."},
	{Name: "result", Kind: field.Any, Template: true, Form: field.Form{Long: true}, Help: "What a run gives; by default the output of its last completed step."},
}

var anything = &field.Field{Kind: field.Any}

func stepIDs(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.List, Item: &field.Field{}, Single: true, Form: field.Form{Group: field.Drawn}, Help: help}
}

var triggerFields = []field.Field{
	{Name: "manual", Kind: field.Object, Fields: manualFields, Form: field.Form{Label: "Run button in this website"}},
	{Name: "webhook", Kind: field.Object, Form: field.Form{Label: "REST webhook"}, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether a signed webhook starts a run."},
		{Name: "payload", Kind: field.Bool, Default: false, Form: field.Form{Label: "Keep the payload"}, Help: "Keep the whole body, for templates to read as trigger."},
	}},
	{Name: "schedule", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether runs start on the schedule."},
		{Name: "cron", Form: field.Form{Example: "0 9 * * 1-5"}, Help: "A five-field cron expression."},
		{Name: "timezone", Default: "UTC", Form: field.Form{Label: "Time zone"}, Help: "The expression's time zone."},
		{Name: "paused", Kind: field.Bool, Default: false, Help: "Keep the schedule without firing it."},
		{Name: "inputs", Kind: field.Map, Item: anything, Help: "The inputs of each scheduled run."},
	}},
	{Name: "poll", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether each new item of a list starts a run."},
		{Name: "http", Kind: field.Object, Fields: HTTP.Fields, Help: "The request that fetches the list."},
		{Name: "items", Help: "Where the list is in the reply."},
		{Name: "key", Help: "What tells one item from another."},
		{Name: "intervalSeconds", Kind: field.Number, Min: 1, Max: year, Help: "How often to ask."},
	}},
}

// TriggerFields declares the settings of one kind of trigger.
func TriggerFields(kind string) []field.Field {
	trigger, _ := field.Find(triggerFields, kind)
	return trigger.Fields
}

var manualFields = []field.Field{
	{Name: "enabled", Kind: field.Bool, Default: true, Help: "Whether people may start a run by hand."},
}

var settingsFields = []field.Field{
	{Name: "timeoutSeconds", Kind: field.Number, Min: 0.001, Max: year, Form: field.Form{Label: "Run timeout (seconds)"}, Help: "How long a whole run may take, waits included."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Form: field.Form{Label: "Default retry policy", Toggle: true}, Help: "The retry policy that steps start from."},
	{Name: "errorWorkflow", Ref: workflowKind, Help: "A workflow to start when a run fails."},
	{Name: "maxSteps", Kind: field.Integer, Default: value.Int(DefaultMaxSteps), Min: 1, Max: 100_000, Form: field.Form{Label: "Step limit"}, Help: "How many steps a run may visit."},
	{Name: "concurrency", Kind: field.Object, Form: field.Form{Label: "Limit concurrent runs", Toggle: true}, Help: "How many runs may go at once.", Fields: []field.Field{
		{Name: "limit", Kind: field.Integer, Required: true, Min: 1, Max: 100_000, Help: "Say how many."},
		{Name: "key", Help: "A template. Runs count together only if theirs is the same."},
	}},
	{Name: "budget", Kind: field.Object, Form: field.Form{Label: "Limit spending", Toggle: true}, Help: "How much a run may spend on models.", Fields: []field.Field{
		{Name: "tokens", Kind: field.Integer, Min: 1, Max: 1e12, Help: "Input and output together."},
		{Name: "usd", Kind: field.Number, Min: 0.000001, Max: 1e9, Help: "Each model that the run asks then needs a price."},
	}},
}

const workflowKind = "AgenticWorkflow"

// SecretName is what a secret may be called.
var SecretName = field.NewPattern(`[A-Za-z_](?:[\w-]{0,126}\w)?`, "up to 128 letters, digits, _ and inner -, not starting with a digit")

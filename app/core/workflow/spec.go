package workflow

import (
	"time"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// The limits of a workflow.
const (
	MaxDeclaredSteps = 2000
	MaxItems         = 100_000
	MaxRounds        = 10_000
	// MaxState bounds what a workflow remembers, in bytes.
	MaxState = 1 << 20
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
	{Name: "saveState", Kind: field.Map, Item: anything, Template: true, Form: field.Form{Label: "State to save"}, Help: "Values that a run saves when it completes. Later runs read them as state."},
}

var anything = &field.Field{Kind: field.Any}

func stepIDs(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.List, Item: &field.Field{}, Single: true, Form: field.Form{Group: field.Drawn}, Help: help}
}

var settingsFields = []field.Field{
	{Name: "timeoutSeconds", Kind: field.Number, Min: 0.001, Max: year, Form: field.Form{Label: "Run timeout (seconds)"}, Help: "How long a whole run may take, waits included."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Form: field.Form{Label: "Default retry policy", Toggle: true}, Help: "The retry policy that steps start from."},
	{Name: "errorWorkflow", Ref: workflowKind, Help: "A workflow to start when a run fails."},
	{Name: "maxSteps", Kind: field.Integer, Default: value.Int(DefaultMaxSteps), Min: 1, Max: 100_000, Form: field.Form{Label: "Step limit"}, Help: "How many steps a run may visit."},
	{Name: "concurrency", Kind: field.Object, Form: field.Form{Label: "Limit concurrent runs", Toggle: true}, Help: "How many runs may go at once.", Fields: concurrencyFields},
	{Name: "budget", Kind: field.Object, Form: field.Form{Label: "Limit spending", Toggle: true}, Help: "How much a run may spend on models.", Fields: []field.Field{
		{Name: "tokens", Kind: field.Integer, Min: 1, Max: 1e12, Help: "Input and output together."},
		{Name: "usd", Kind: field.Number, Min: 0.000001, Max: 1e9, Help: "Each model that the run asks then needs a price."},
	}},
}

const workflowKind = "AgenticWorkflow"

// SecretName is what a secret may be called.
var SecretName = field.NewPattern(`[A-Za-z_](?:[\w-]{0,126}\w)?`, "up to 128 letters, digits, _ and inner -, not starting with a digit")

package workflow

import (
	"slices"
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
	{Name: "description", Help: "What the workflow does."},
	{Name: "inputs", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: InputFields}, Help: "The values that a run starts with."},
	{Name: "variables", Kind: field.Map, Item: anything, Help: "Fixed values, which templates read as vars."},
	{Name: "triggers", Kind: field.Object, Fields: triggerFields, Help: "How runs may start."},
	{Name: "settings", Kind: field.Object, Fields: settingsFields, Help: "Limits and defaults."},
	{Name: "workspace", Kind: field.Object, Help: "Gives each run a folder for clones and commands.", Fields: []field.Field{
		{Name: "runner", Kind: field.Choice, Options: []string{"sandbox", "offline", "host"}, Help: "How commands are confined."},
		{Name: "ttlSeconds", Kind: field.Integer, Default: value.Int(day), Min: 60, Max: day, Help: "When the folder is reclaimed at the latest."},
	}},
	stepIDs("start", "The steps that a run begins at; by default, all that nothing leads to."),
	// A step's fields depend on its type, so compileStep checks them.
	{Name: "steps", Kind: field.List, Item: anything, Required: true, Help: "List the workflow's steps."},
	{Name: "result", Kind: field.Any, Template: true, Help: "What a run gives; by default the output of its last completed step."},
}

var anything = &field.Field{Kind: field.Any}

func stepIDs(name, help string) field.Field {
	return field.Field{Name: name, Kind: field.List, Item: &field.Field{}, Single: true, Help: help}
}

var triggerFields = []field.Field{
	{Name: "manual", Kind: field.Object, Fields: manualFields},
	{Name: "webhook", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether a signed webhook starts a run."},
		{Name: "payload", Kind: field.Bool, Default: false, Help: "Keep the whole body, for templates to read as trigger."},
	}},
	{Name: "schedule", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether runs start on the schedule."},
		{Name: "cron", Help: "A five-field cron expression."},
		{Name: "timezone", Default: "UTC", Help: "The expression's time zone."},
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
	{Name: "timeoutSeconds", Kind: field.Number, Min: 0.001, Max: year, Help: "How long a whole run may take, waits included."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Help: "The retry policy that steps start from."},
	{Name: "errorWorkflow", Ref: workflowKind, Help: "A workflow to start when a run fails."},
	{Name: "maxSteps", Kind: field.Integer, Default: value.Int(DefaultMaxSteps), Min: 1, Max: 100_000, Help: "How many steps a run may visit."},
	{Name: "concurrency", Kind: field.Object, Help: "How many runs may go at once.", Fields: []field.Field{
		{Name: "limit", Kind: field.Integer, Required: true, Min: 1, Max: 100_000, Help: "Say how many."},
		{Name: "key", Help: "A template. Runs count together only if theirs is the same."},
	}},
	{Name: "budget", Kind: field.Object, Help: "How much a run may spend on models.", Fields: []field.Field{
		{Name: "tokens", Kind: field.Integer, Min: 1, Max: 1e12}, {Name: "usd", Kind: field.Number, Min: 0.000001, Max: 1e9},
	}},
}

const workflowKind = "AgenticWorkflow"

// IDPattern is what a step may be called.
var IDPattern = field.NewPattern(`\w(?:[\w-]{0,62}\w)?`, "up to 64 letters, digits, _ and inner -")

// SecretName is what a secret may be called.
var SecretName = field.NewPattern(`[A-Za-z_](?:[\w-]{0,126}\w)?`, "up to 128 letters, digits, _ and inner -, not starting with a digit")

var loopFields = []field.Field{
	{Name: "until", Kind: field.Any, Help: "A condition on the round's output that ends the loop."},
	{Name: "maxRounds", Kind: field.Integer, Default: value.Int(10), Min: 1, Max: MaxRounds, Help: "How many rounds to make at most."},
	{Name: "delaySeconds", Kind: field.Number, Default: value.Int(0), Max: year, Help: "The wait between two rounds."},
}

var stepFields = []field.Field{
	{Name: "id", Required: true, Pattern: IDPattern, Help: "Give the step an id."},
	{Name: "type", Kind: field.Choice, Required: true, Options: stepTypeNames(), Help: "Say what kind of step this is."},
	{Name: "name", Help: "What pages call the step; by default its id."},
	{Name: "needs", Kind: field.List, Help: "The steps that this one waits for.", Item: &field.Field{Kind: field.Object, Shorthand: "step", Fields: []field.Field{
		{Name: "step", Required: true, Help: "Name the step that is needed."},
		{Name: "branch", Help: "The way that it must have gone."},
	}}},
	{Name: "runWhen", Kind: field.Choice, Default: string(All), Options: []string{string(All), string(Any), string(Always)}, Help: "How many of the needs must have completed."},
	{Name: "if", Kind: field.Any, Help: "A condition. If it is false, the step is skipped."},
	{Name: "elseOf", Help: "Run only if that step was skipped by its own if."},
	{Name: "foreach", Kind: field.Any, Help: "A list. The step is worked once for each item."},
	{Name: "concurrency", Kind: field.Integer, Min: 1, Max: 1000, Help: "How many items are worked at once."},
	{Name: "loop", Kind: field.Object, Fields: loopFields, Help: "Repeats the step in rounds."},
	{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(120), Min: 0.001, Max: day, Help: "How long one attempt may take."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Help: "How failed attempts are repeated."},
	{Name: "continueOnError", Kind: field.Bool, Default: false, Help: "Go on as if the step had completed when it fails."},
	stepIDs(string(Next), "The steps that follow."),
	stepIDs(string(IfTrue), "The steps that follow a true condition or a granted approval."),
	stepIDs(string(IfFalse), "The steps that follow a false condition or a refused approval."),
	{Name: string(OnCase), Kind: field.Map, Item: new(stepIDs("", "")), Help: "The steps that follow each case of a switch."},
	stepIDs(string(OnError), "The steps that follow a failure."),
	{Name: "position", Kind: field.Object, Help: "Where the step is drawn.", Fields: []field.Field{
		{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number},
	}},
}

// StepFields lists everything that a step of this type may say.
func (t *StepType) StepFields() []field.Field {
	const identity = 3 // The block reads best just after the id, the type and the name.
	return slices.Insert(slices.Clone(stepFields), identity, field.Field{Name: t.Name, Kind: field.Object, Fields: t.Fields})
}

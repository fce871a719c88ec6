package workflow

import (
	"slices"

	"millrace/app/field"
	"millrace/app/value"
)

// MaxDeclaredSteps bounds the size of a graph.
const MaxDeclaredSteps = 2000

var specFields = []field.Field{
	{Name: "description", Help: "What the workflow does."},
	{Name: "inputs", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: inputFields}, Help: "The values that a run starts with."},
	{Name: "triggers", Kind: field.Object, Fields: triggerFields, Help: "How runs may start."},
	{Name: "settings", Kind: field.Object, Fields: settingsFields, Help: "Limits and defaults."},
	{Name: "start", Required: true, Help: "Name the step that a run begins at."},
	// A step's fields depend on its type, so compileStep checks them.
	{Name: "steps", Kind: field.List, Item: &field.Field{Kind: field.Any}, Required: true, Help: "List the workflow's steps."},
	{Name: "result", Kind: field.Any, Template: true, Help: "What a run gives; by default the output of its last completed step."},
}

var triggerFields = []field.Field{
	{Name: "manual", Kind: field.Object, Fields: manualFields},
	{Name: "webhook", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether a signed webhook starts a run."},
	}},
	{Name: "schedule", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether runs start on the schedule."},
		{Name: "cron", Help: "A five-field cron expression."},
		{Name: "timezone", Default: "UTC", Help: "The expression's time zone."},
		{Name: "paused", Kind: field.Bool, Default: false, Help: "Keep the schedule without firing it."},
		{Name: "inputs", Kind: field.Map, Item: &field.Field{Kind: field.Any}, Help: "The inputs of each scheduled run."},
	}},
}

var manualFields = []field.Field{
	{Name: "enabled", Kind: field.Bool, Default: true, Help: "Whether people may start a run by hand."},
}

var settingsFields = []field.Field{
	{Name: "maxSteps", Kind: field.Integer, Default: value.Int(500), Min: 1, Max: 100_000, Help: "How many steps a run may visit."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Help: "The retry policy that steps start from."},
}

var stepFields = []field.Field{
	{Name: "id", Required: true, Help: "Give the step an id.",
		Pattern: field.NewPattern(`\w(?:[\w-]{0,62}\w)?`, "up to 64 letters, digits, _ and inner -")},
	{Name: "type", Kind: field.Choice, Required: true, Options: stepTypeNames(), Help: "Say what kind of step this is."},
	{Name: "name", Help: "What pages call the step; by default its id."},
	{Name: string(Next), Help: "The step that follows."},
	{Name: string(IfTrue), Help: "The step that follows a true condition or a granted approval."},
	{Name: string(IfFalse), Help: "The step that follows a false condition or a refused approval."},
	{Name: string(OnError), Help: "The step that follows a failure."},
	{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(120), Min: 0.001, Max: day, Help: "How long one attempt may take."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Help: "How failed attempts are repeated."},
	{Name: "position", Kind: field.Object, Help: "Where the step is drawn.", Fields: []field.Field{
		{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number},
	}},
}

// fieldsOf lists everything that a step of this type may say.
func fieldsOf(t *StepType) []field.Field {
	return slices.Concat(stepFields, []field.Field{{Name: t.Name, Kind: field.Object, Fields: t.Fields}})
}

package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// The folded sections of a step's form.
const (
	more       = "More options"
	repetition = "Condition and repetition"
	failures   = "Timeout and failures"
)

// IDPattern is what a step may be called.
var IDPattern = field.NewPattern(`\w(?:[\w-]{0,62}\w)?`, "up to 64 letters, digits, _ and inner -")

var loopFields = []field.Field{
	{Name: "until", Kind: field.Any, Condition: true, Form: field.Form{Example: `output.body.state == "done"`}, Help: "A condition on the round's output that ends the loop."},
	{Name: "collect", Kind: field.Any, Template: true, Form: field.Form{Example: "{{ output.body.items }}"}, Help: "A list from each round. The step then gives those lists, joined."},
	{Name: "maxRounds", Kind: field.Integer, Default: value.Int(10), Min: 1, Max: MaxRounds, Form: field.Form{Label: "Round limit"}, Help: "How many rounds to make at most."},
	{Name: "delaySeconds", Kind: field.Number, Default: value.Int(0), Max: year, Help: "The wait between two rounds."},
}

var stepFields = []field.Field{
	{Name: "id", Required: true, Pattern: IDPattern, Form: field.Form{Group: field.Drawn}, Help: "Give the step an id."},
	{Name: "type", Kind: field.Choice, Required: true, Options: stepTypeNames(), Form: field.Form{Group: field.Drawn}, Help: "Say what kind of step this is."},
	{Name: "name", Form: field.Form{Group: field.Drawn}, Help: "What pages call the step; by default its id."},
	{Name: "needs", Kind: field.List, Form: field.Form{Group: field.Drawn}, Help: "The steps that this one waits for.", Item: &field.Field{Kind: field.Object, Shorthand: "step", Fields: []field.Field{
		{Name: "step", Required: true, Help: "Name the step that is needed."},
		{Name: "branch", Help: "The way that it must have gone."},
	}}},
	{Name: "runWhen", Kind: field.Choice, Default: string(All), Options: []string{string(All), string(Any), string(Always)}, Form: field.Form{Group: field.Drawn}, Help: "How many of the needs must have completed."},
	{Name: "if", Kind: field.Any, Condition: true, Form: field.Form{Label: "Only if", Group: repetition, Example: "inputs.count > 5"}, Help: "A condition. If it is false, the step is skipped."},
	{Name: "elseOf", Form: field.Form{Group: field.Drawn}, Help: "Run only if that step was skipped by its own if."},
	{Name: "foreach", Kind: field.Any, Template: true, Form: field.Form{Label: "For each", Group: repetition, Example: "{{ inputs.rows }}"}, Help: "A list. The step is worked once for each item."},
	{Name: "concurrency", Kind: field.Integer, Min: 1, Max: 1000, Form: field.Form{Label: "Items at once", Group: repetition, Applies: field.Given("foreach")}, Help: "How many items are worked at once."},
	{Name: "loop", Kind: field.Object, Fields: loopFields, Form: field.Form{Label: "Repeat in rounds", Group: repetition, Toggle: true}, Help: "Repeats the step in rounds."},
	{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(120), Min: 0.001, Max: day, Form: field.Form{Group: failures}, Help: "How long one attempt may take."},
	{Name: "retry", Kind: field.Object, Fields: retryFields, Form: field.Form{Label: "Own retry policy", Group: failures, Toggle: true}, Help: "How failed attempts are repeated."},
	{Name: "continueOnError", Kind: field.Bool, Default: false, Form: field.Form{Group: failures}, Help: "Go on as if the step had completed when it fails."},
	{Name: "maxFailures", Kind: field.Integer, Max: MaxItems, Form: field.Form{Label: "Failed items allowed", Group: failures, Applies: field.Given("foreach")}, Help: "With more than this, the step fails after all."},
	{Name: "sensitive", Kind: field.List, Item: &field.Field{Pattern: outputPath, Form: field.Form{Example: "body.access_token"}}, Single: true,
		Form: field.Form{Label: "Sensitive paths", Group: "Secrets in its output"}, Help: "Paths in the output that are stored encrypted, and treated as secrets."},
	stepIDs(string(Next), "The steps that follow."),
	stepIDs(string(IfTrue), "The steps that follow a true condition or a granted approval."),
	stepIDs(string(IfFalse), "The steps that follow a false condition or a refused approval."),
	{Name: string(OnCase), Kind: field.Map, Item: new(stepIDs("", "")), Form: field.Form{Group: field.Drawn}, Help: "The steps that follow each case of a switch."},
	stepIDs(string(OnError), "The steps that follow a failure."),
	{Name: "position", Kind: field.Object, Form: field.Form{Group: field.Drawn}, Help: "Where the step is drawn.", Fields: []field.Field{
		{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number},
	}},
}

// StepFields lists everything that a step of this type may say.
func (t *StepType) StepFields() []field.Field {
	const identity = 3 // The block reads best just after the id, the type and the name.
	return slices.Insert(slices.Clone(stepFields), identity, field.Field{Name: t.Name, Kind: field.Object, Fields: t.Fields})
}

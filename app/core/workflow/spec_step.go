package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// The folded sections of a step's form.
const (
	moreGroup       = "More options"
	repetitionGroup = "Condition and repetition"
	failuresGroup   = "Timeout and failures"
)

// IDPattern is what a step may be called.
var IDPattern = field.NewPattern(`\w(?:[\w-]{0,62}\w)?`, "up to 64 letters, digits, _ and inner -")

// StepFields declares everything that a step of this type may say: the fields of all steps, and the type's block.
func (t *StepType) StepFields() []field.Field {
	const blockIndex = 3 // The block reads best just after the id, the type and the name.
	block := field.Field{Name: t.Name, Kind: field.Object, Fields: t.Fields}
	return slices.Insert(slices.Clone(commonStepFields), blockIndex, block)
}

// commonStepFields declares the fields that steps of every type have.
var commonStepFields = []field.Field{
	{
		Name:     "id",
		Required: true,
		Pattern:  IDPattern,
		Help:     "Give the step an id.",
		Form:     field.Form{Group: field.OnCanvas},
	},
	{
		Name:     "type",
		Kind:     field.Choice,
		Required: true,
		Options:  stepTypeNames(),
		Help:     "Say what kind of step this is.",
		Form:     field.Form{Group: field.OnCanvas},
	},
	{
		Name: "name",
		Help: "What pages call the step; by default its id.",
		Form: field.Form{Group: field.OnCanvas},
	},
	{
		Name: "needs",
		Kind: field.List,
		Item: &field.Field{Kind: field.Object, Shorthand: "step", Fields: needFields},
		Help: "The steps that this one waits for.",
		Form: field.Form{Group: field.OnCanvas},
	},
	{
		Name:    "runWhen",
		Kind:    field.Choice,
		Default: string(All),
		Options: []string{string(All), string(Any), string(Always)},
		Help:    "How many of the needs must have completed.",
		Form:    field.Form{Group: field.OnCanvas},
	},
	{
		Name:      "if",
		Kind:      field.Any,
		Condition: true,
		Help:      "A condition. If it is false, the step is skipped.",
		Form:      field.Form{Label: "Only if", Group: repetitionGroup, Example: "inputs.count > 5"},
	},
	{
		Name: "elseOf",
		Help: "Run only if that step was skipped by its own if.",
		Form: field.Form{Group: field.OnCanvas},
	},
	{
		Name:     "foreach",
		Kind:     field.Any,
		Template: true,
		Help:     "A list. The step is worked once for each item.",
		Form:     field.Form{Label: "For each", Group: repetitionGroup, Example: "{{ inputs.rows }}"},
	},
	{
		Name: "concurrency",
		Kind: field.Integer,
		Min:  1,
		Max:  1000,
		Help: "How many items are worked at once.",
		Form: field.Form{Label: "Items at once", Group: repetitionGroup, Applies: field.Given("foreach")},
	},
	{
		Name:   "loop",
		Kind:   field.Object,
		Fields: loopFields,
		Help:   "Repeats the step in rounds.",
		Form:   field.Form{Label: "Repeat in rounds", Group: repetitionGroup, Toggle: true},
	},
	{
		Name:    "timeoutSeconds",
		Kind:    field.Number,
		Default: value.Int(defaultTimeoutSeconds),
		Min:     0.001,
		Max:     secondsPerDay,
		Help:    "How long one attempt may take.",
		Form:    field.Form{Group: failuresGroup},
	},
	{
		Name:   "retry",
		Kind:   field.Object,
		Fields: retryFields,
		Help:   "How failed attempts are repeated.",
		Form:   field.Form{Label: "Own retry policy", Group: failuresGroup, Toggle: true},
	},
	{
		Name:    "continueOnError",
		Kind:    field.Bool,
		Default: false,
		Help:    "Go on as if the step had completed when it fails.",
		Form:    field.Form{Group: failuresGroup},
	},
	{
		Name: "maxFailures",
		Kind: field.Integer,
		Max:  MaxItems,
		Help: "With more than this, the step fails after all.",
		Form: field.Form{Label: "Failed items allowed", Group: failuresGroup, Applies: field.Given("foreach")},
	},
	{
		Name:   "sensitive",
		Kind:   field.List,
		Item:   &field.Field{Pattern: pathPattern("body.access_token"), Form: field.Form{Example: "body.access_token"}},
		Single: true,
		Help:   "Paths in the output that are stored encrypted, and treated as secrets.",
		Form:   field.Form{Label: "Sensitive paths", Group: "Secrets in its output"},
	},
	stepListField(string(Next), "The steps that follow."),
	stepListField(string(IfTrue), "The steps that follow a true condition or a granted approval."),
	stepListField(string(IfFalse), "The steps that follow a false condition or a refused approval."),
	{
		Name: string(OnCase),
		Kind: field.Map,
		Item: new(stepListField("", "")),
		Help: "The steps that follow each case of a switch.",
		Form: field.Form{Group: field.OnCanvas},
	},
	stepListField(string(OnError), "The steps that follow a failure."),
	{
		Name:   "position",
		Kind:   field.Object,
		Fields: []field.Field{{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number}},
		Help:   "Where the step is drawn.",
		Form:   field.Form{Group: field.OnCanvas},
	},
}

var needFields = []field.Field{
	{
		Name:     "step",
		Required: true,
		Help:     "Name the step that is needed.",
	},
	{
		Name: "branch",
		Help: "The way that it must have gone.",
	},
}

var loopFields = []field.Field{
	{
		Name:      "until",
		Kind:      field.Any,
		Condition: true,
		Help:      "A condition on the round's output that ends the loop.",
		Form:      field.Form{Example: `output.body.state == "done"`},
	},
	{
		Name:     "collect",
		Kind:     field.Any,
		Template: true,
		Help:     "A list from each round. The step then gives those lists, joined.",
		Form:     field.Form{Example: "{{ output.body.items }}"},
	},
	{
		Name:    "maxRounds",
		Kind:    field.Integer,
		Default: value.Int(10),
		Min:     1,
		Max:     MaxRounds,
		Help:    "How many rounds to make at most.",
		Form:    field.Form{Label: "Round limit"},
	},
	{
		Name:    "delaySeconds",
		Kind:    field.Number,
		Default: value.Int(0),
		Max:     secondsPerYear,
		Help:    "The wait between two rounds.",
	},
}

package resource

import (
	"millrace/app/core/field"
	"millrace/app/core/value"
)

// KindEvaluation is the name of the kind that NewEvaluation reads.
const KindEvaluation = "Evaluation"

var evaluationKind = &Kind{
	Name:    KindEvaluation,
	Noun:    "evaluation",
	Fields:  evaluationFields,
	Check:   checkEvaluation,
	Summary: func(spec *value.Object) string { return spec.Text("workflow") },
	Tests:   KindWorkflow,
	Pages: Pages{
		Path:           "/evaluations",
		MenuOrder:      2,
		Singular:       "evaluation",
		Plural:         "Evaluations",
		Icon:           "flask-conical",
		About:          "Cases that a workflow must pass, with the outside world mocked.",
		EmptyHint:      "Open a run that went as it should, and save it as a case.",
		SummaryHeading: "Workflow",
		HasOwnPage:     true,
	},
}

// MaxCases is the most cases that an evaluation may have.
const MaxCases = 500

var evaluationFields = []field.Field{
	{Name: "workflow", Required: true, Ref: KindWorkflow, Help: "Name the workflow that is tested."},
	{
		Name: "cases", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: caseFields}, Required: true,
		Help: "List the cases.",
	},
	{
		Name: "passRate", Kind: field.Number, Default: value.Int(1), Min: 0.01, Max: 1, Form: field.Form{Group: moreOptions},
		Help: "The share of the cases that must pass.",
	},
	{Name: "model", Ref: KindModel, Form: field.Form{Label: "Judge's model", Group: moreOptions}},
	liveField,
}

var liveField = field.Field{
	Name: "live", Kind: field.List, Item: &field.Field{}, Single: true,
	Form: field.Form{Label: "Live steps", Group: moreOptions},
	Help: "The ids of the steps that may really change something outside, with their tools and child runs.",
}

var caseFields = []field.Field{
	{Name: "name", Required: true, Pattern: AliasPattern, Help: "Say what the case is about."},
	{Name: "inputs", Kind: field.Map, Item: anyValue, Form: field.Form{Group: "Inputs", StaysFolded: true}},
	{
		Name: "mocks", Kind: field.Map, Item: &field.Field{Kind: field.Object, Fields: mockFields},
		Form: field.Form{Group: "Mocks", StaysFolded: true},
		Help: "By step id, an outcome that stands in for the step's work.",
	},
	{
		Name: "expect", Kind: field.List, Single: true,
		Item: &field.Field{Form: field.Form{Code: true, Example: `steps.pay.status == "completed"`}},
		Form: field.Form{Label: "Expectations"},
		Help: "Conditions on steps and result, all of which must hold.",
	},
	{
		Name: "result", Kind: field.Any, Form: field.Form{Label: "Exact result", Group: "Result", StaysFolded: true},
		Help: "What the run must give.",
	},
	{
		Name: "saved", Kind: field.Any, Form: field.Form{Label: "Exact state to save", Group: "Result", StaysFolded: true},
		Help: "What the run must save.",
	},
	{
		Name: "sent", Kind: field.Map, Item: anyValue, Form: field.Form{Group: "What must be sent", StaysFolded: true},
		Help: "By step id, an object with what some of its fields must come to, or a list of all its calls.",
	},
	{
		Name: "guards", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: guardFields},
		Form: field.Form{Group: "Order", StaysFolded: true},
		Help: "The approvals and conditions that steps must stay behind.",
	},
	{
		Name: "after", Kind: field.Map, Item: &field.Field{Kind: field.List, Item: &field.Field{}},
		Form: field.Form{Label: "Comes after", Group: "Order", StaysFolded: true},
		Help: "By step id, a list of the steps that it must wait for.",
	},
	{
		Name: "judge", Form: field.Form{Example: "Is the reply polite, and free of promises?"},
		Help: "A question about the run, which a model must answer with yes.",
	},
	{
		Name: "trigger", Kind: field.Any, Form: field.Form{Label: "Trigger's payload", Group: moreOptions, StaysFolded: true},
		Help: "What templates read as trigger.",
	},
	{
		Name: "request", Kind: field.Map, Item: anyValue,
		Form: field.Form{Label: "Webhook's request", Group: moreOptions, StaysFolded: true},
		Help: "What templates read as request: method, query and headers.",
	},
	{
		Name: "state", Kind: field.Map, Item: anyValue, Form: field.Form{Group: moreOptions, StaysFolded: true},
		Help: "What earlier runs have saved.",
	},
	{
		Name: "recorded", Kind: field.Object, Fields: recordingFields,
		Form: field.Form{Label: "Saved from a run", Group: moreOptions, StaysFolded: true, Toggle: true},
		Help: "The clock stands still, ids and callback addresses are stand-ins, " +
			"and every step that meets the outside needs a mock.",
	},
	liveField,
}

// hiddenWhileEmpty keeps a field out of the form until it has a value.
var hiddenWhileEmpty = field.Form{Applies: func(*value.Object) bool { return false }}

var recordingFields = []field.Field{
	{
		Name: "at", Required: true, Form: field.Form{Label: "Time"},
		Help: "Give the time that templates read as now, such as 2030-01-31T09:00:00Z.",
	},
	{Name: "env", Kind: field.Map, Item: anyValue, Form: hiddenWhileEmpty, Help: "What templates read as env."},
}

package resource

import (
	"slices"
	"strings"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// MaxCases bounds an evaluation.
const MaxCases = 500

// Evaluation is a workflow's tests.
type Evaluation struct {
	// Model is the judge's; empty for the default one.
	Workflow, Model string
	PassRate        float64
	Cases           []*Case
}

// Case is one run of the workflow, and what should come of it. It names a step of a child run by a path, as in "notify/send".
type Case struct {
	Name, Judge string
	Trigger     any
	State       *value.Object
	Expect      []Expectation
	// Result is the one that the run must have; empty if any will do.
	Result value.JSON
	// Sent has, by step, either an object with some of its fields, or a list of all its calls, each with all of its fields.
	Sent *value.Object
	// Saved is the state that the run must save; empty if any will do.
	Saved value.JSON
	// Guards and After say where steps must stand in the graph. After has, by step, those that it must wait for.
	Guards []Guard
	After  *value.Object
	// Recording is set for a case that was saved from a run.
	Recording *Recording

	inputs, mocks *value.Object
	live          []string
}

// Recording is what a case keeps of the circumstances of the run that it was saved from.
type Recording struct {
	// At is the time that templates read as now.
	At time.Time
	// Env has the variables of the server's environment that the workflow read.
	Env *value.Object
}

var recordingFields = []field.Field{
	{Name: "at", Required: true, Form: field.Form{Label: "Time"}, Help: "Give the time that templates read as now, such as 2030-01-31T09:00:00Z."},
	{Name: "env", Kind: field.Map, Item: anything, Form: unlessGiven, Help: "What templates read as env."},
}

// Expectation is a condition, and its text.
type Expectation struct {
	*template.Tree
	Text string
}

var anything = &field.Field{Kind: field.Any}

var liveField = field.Field{
	Name: "live", Kind: field.List, Item: &field.Field{}, Single: true, Form: field.Form{Label: "Live steps", Group: more},
	Help: "The ids of the steps that may really change something outside, with their tools and child runs.",
}

var caseFields = []field.Field{
	{Name: "name", Required: true, Pattern: AliasPattern, Help: "Say what the case is about."},
	{Name: "inputs", Kind: field.Map, Item: anything, Form: field.Form{Group: "Inputs", Closed: true}},
	{Name: "mocks", Kind: field.Map, Item: &field.Field{Kind: field.Object, Fields: mockFields}, Form: field.Form{Group: "Mocks", Closed: true},
		Help: "By step id, an outcome that stands in for the step's work."},
	{Name: "expect", Kind: field.List, Item: &field.Field{Form: field.Form{Code: true, Example: `steps.pay.status == "completed"`}}, Single: true,
		Form: field.Form{Label: "Expectations"}, Help: "Conditions on steps and result, all of which must hold."},
	{Name: "result", Kind: field.Any, Form: field.Form{Label: "Exact result", Group: "Result", Closed: true}, Help: "What the run must give."},
	{Name: "saved", Kind: field.Any, Form: field.Form{Label: "Exact state to save", Group: "Result", Closed: true}, Help: "What the run must save."},
	{Name: "sent", Kind: field.Map, Item: anything, Form: field.Form{Group: "What must be sent", Closed: true},
		Help: "By step id, an object with what some of its fields must come to, or a list of all its calls."},
	{Name: "guards", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: guardFields}, Form: field.Form{Group: "Order", Closed: true},
		Help: "The approvals and conditions that steps must stay behind."},
	{Name: "after", Kind: field.Map, Item: stepPaths, Form: field.Form{Label: "Comes after", Group: "Order", Closed: true},
		Help: "By step id, a list of the steps that it must wait for."},
	{Name: "judge", Form: field.Form{Example: "Is the reply polite, and free of promises?"}, Help: "A question about the run, which a model must answer with yes."},
	{Name: "trigger", Kind: field.Any, Form: field.Form{Label: "Trigger's payload", Group: more, Closed: true}, Help: "What templates read as trigger."},
	{Name: "state", Kind: field.Map, Item: anything, Form: field.Form{Group: more, Closed: true}, Help: "What earlier runs have saved."},
	{Name: "recorded", Kind: field.Object, Fields: recordingFields, Form: field.Form{Label: "Saved from a run", Group: more, Closed: true, Toggle: true},
		Help: "The clock stands still, ids and callback addresses are stand-ins, and every step that meets the outside needs a mock."},
	liveField,
}

var evaluationFields = []field.Field{
	{Name: "workflow", Required: true, Ref: KindWorkflow, Help: "Name the workflow that is tested."},
	{Name: "cases", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: caseFields}, Required: true, Help: "List the cases."},
	{Name: "passRate", Kind: field.Number, Default: value.Int(1), Min: 0.01, Max: 1, Form: field.Form{Group: more}, Help: "The share of the cases that must pass."},
	{Name: "model", Ref: KindModel, Form: field.Form{Label: "Judge's model", Group: more}},
	liveField,
}

// NewEvaluation reads a stored spec.
func NewEvaluation(spec *value.Object) *Evaluation { return newEvaluation(spec, &problem.List{}) }

func newEvaluation(spec *value.Object, problems *problem.List) *Evaluation {
	e := &Evaluation{Workflow: spec.Text("workflow"), Model: spec.Text("model"), PassRate: field.WithDefaults(evaluationFields, spec).Float("passRate")}
	for i, o := range spec.Objects("cases") {
		c := &Case{
			Name: o.Text("name"), Judge: o.Text("judge"), Trigger: o.Get("trigger"), Sent: o.Object("sent"), State: o.Object("state").Without(),
			Guards: newGuards(o.Objects("guards")), After: o.Object("after"),
			inputs: o.Object("inputs"), mocks: o.Object("mocks"), live: slices.Concat(field.Texts(spec.Get("live")), field.Texts(o.Get("live"))),
		}
		if result, given := o.Lookup("result"); given {
			c.Result = value.Encode(result)
		}
		if saved, given := o.Lookup("saved"); given {
			c.Saved = value.Encode(saved)
		}
		if o.Has("recorded") {
			c.Recording = newRecording(o.Object("recorded"), casePath(i).Key("recorded"), problems)
		}
		for j, text := range field.Texts(o.Get("expect")) {
			c.Expect = append(c.Expect, Expectation{template.CompileCondition(text, casePath(i).Key("expect").Index(j), problems), strings.TrimSpace(text)})
		}
		e.Cases = append(e.Cases, c)
	}
	return e
}

func newRecording(spec *value.Object, at problem.Path, problems *problem.List) *Recording {
	moment, err := time.Parse(time.RFC3339, spec.Text("at"))
	if err != nil && spec.Has("at") {
		problems.Errorf(at.Key("at"), "must be a time such as 2030-01-31T09:00:00Z")
	}
	return &Recording{At: moment, Env: spec.Object("env")}
}

// Inputs are the case's own, over those that the workflow takes out of its payload.
func (c *Case) Inputs(def *workflow.Definition) *value.Object {
	payload, _ := c.Trigger.(*value.Object)
	given := def.Pick(payload)
	for name, v := range c.inputs.All() {
		given.Set(name, v)
	}
	return given
}

// IsLive reports whether a step is listed, or is below one that is.
func (c *Case) IsLive(path []string) bool {
	return slices.ContainsFunc(c.live, func(listed string) bool { return strings.HasPrefix(strings.Join(path, "/")+"/", listed+"/") })
}

// Weakens reports whether a workflow that failed one spec of an evaluation might pass another.
func Weakens(before, after *value.Object) bool {
	old, cases := before.List("cases"), after.List("cases")
	return !value.Identical(before.Without("cases"), after.Without("cases")) ||
		len(cases) > len(old) && NewEvaluation(after).PassRate < 1 || // Easy cases would outweigh those that fail.
		slices.ContainsFunc(old, func(c any) bool {
			return !slices.ContainsFunc(cases, func(other any) bool { return value.Identical(c, other) })
		})
}

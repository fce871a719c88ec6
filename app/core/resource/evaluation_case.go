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

// Evaluation holds the tests of a workflow.
type Evaluation struct {
	Workflow string
	// Model names the model that judges. It is empty for the default one.
	Model    string
	PassRate float64
	Cases    []*Case
}

// Case describes one run of the workflow, and what should come of it.
// It names a step of a child run by a path, as in "notify/send".
type Case struct {
	Name, Judge string
	Trigger     any
	Request     *value.Object
	State       *value.Object
	Expect      []Expectation
	// Result is the result that the run must have. It is empty if any will do.
	Result value.JSON
	// Sent maps a step either to an object with some of its fields, or to a list of all its calls with all of theirs.
	Sent *value.Object
	// Saved is the state that the run must save. It is empty if any will do.
	Saved value.JSON
	// Guards lists the approvals and conditions that steps must stay behind.
	Guards []Guard
	// After maps a step to the steps that it must wait for.
	After *value.Object
	// Recording is set for a case that was saved from a run.
	Recording *Recording

	inputs, mocks *value.Object
	live          []string
}

// Recording holds the clock and the environment of the run that a case was saved from.
type Recording struct {
	// At is the time that templates read as now.
	At time.Time
	// Env has the variables of the server's environment that the workflow read.
	Env *value.Object
}

// Expectation is a compiled condition, with the text that it was compiled from.
type Expectation struct {
	*template.Tree
	Text string
}

// NewEvaluation reads a stored spec.
func NewEvaluation(spec *value.Object) *Evaluation { return newEvaluation(spec, &problem.List{}) }

func newEvaluation(spec *value.Object, problems *problem.List) *Evaluation {
	e := &Evaluation{Workflow: spec.Text("workflow"), Model: spec.Text("model"), PassRate: passRate(spec)}
	liveInAll := field.Texts(spec.Get("live"))
	for i, caseSpec := range spec.Objects("cases") {
		e.Cases = append(e.Cases, newCase(caseSpec, liveInAll, casePath(i), problems))
	}
	return e
}

func passRate(spec *value.Object) float64 {
	return field.WithDefaults(evaluationFields, spec).Float("passRate")
}

func casePath(i int) problem.Path { return problem.Path{"cases"}.Index(i) }

func newCase(spec *value.Object, liveInAll []string, at problem.Path, problems *problem.List) *Case {
	c := &Case{
		Name:    spec.Text("name"),
		Judge:   spec.Text("judge"),
		Trigger: spec.Get("trigger"),
		Request: spec.Object("request"),
		State:   spec.Object("state").Without(),
		Sent:    spec.Object("sent"),
		Guards:  newGuards(spec.Objects("guards")),
		After:   spec.Object("after"),
		inputs:  spec.Object("inputs"),
		mocks:   spec.Object("mocks"),
		live:    slices.Concat(liveInAll, field.Texts(spec.Get("live"))),
	}
	if c.Request != nil && !spec.Has("trigger") {
		c.Trigger = value.NewObject()
	}
	if result, given := spec.Lookup("result"); given {
		c.Result = value.Encode(result)
	}
	if saved, given := spec.Lookup("saved"); given {
		c.Saved = value.Encode(saved)
	}
	if spec.Has("recorded") {
		c.Recording = newRecording(spec.Object("recorded"), at.Key("recorded"), problems)
	}
	for i, text := range field.Texts(spec.Get("expect")) {
		tree := template.CompileCondition(text, at.Key("expect").Index(i), problems)
		c.Expect = append(c.Expect, Expectation{Tree: tree, Text: strings.TrimSpace(text)})
	}
	return c
}

func newRecording(spec *value.Object, at problem.Path, problems *problem.List) *Recording {
	now, err := time.Parse(time.RFC3339, spec.Text("at"))
	if err != nil && spec.Has("at") {
		problems.Errorf(at.Key("at"), "must be a time such as 2030-01-31T09:00:00Z")
	}
	return &Recording{At: now, Env: spec.Object("env")}
}

// Inputs returns the inputs that the workflow takes from the case's trigger payload, overridden by the case's own.
func (c *Case) Inputs(def *workflow.Definition) *value.Object {
	inputs := def.InputsFromPayload(c.Trigger)
	for name, v := range c.inputs.All() {
		inputs.Set(name, v)
	}
	return inputs
}

// IsLive reports whether the step at a path is listed as live, or is below one that is.
func (c *Case) IsLive(path []string) bool {
	step := strings.Join(path, "/") + "/"
	return slices.ContainsFunc(c.live, func(listed string) bool { return strings.HasPrefix(step, listed+"/") })
}

// Weakens reports whether a workflow that failed the spec of an evaluation before a change might pass it afterwards.
// The only change that is known to be safe is to add cases while all of them must pass.
func Weakens(before, after *value.Object) bool {
	if !value.Identical(before.Without("cases"), after.Without("cases")) {
		return true
	}
	oldCases := before.List("cases")
	newCases := after.List("cases")
	if len(newCases) > len(oldCases) && passRate(after) < 1 {
		return true // Easy cases would outweigh those that fail.
	}
	for _, old := range oldCases {
		if !slices.ContainsFunc(newCases, func(c any) bool { return value.Identical(old, c) }) {
			return true
		}
	}
	return false
}

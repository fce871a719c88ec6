// Package workflow is the model of a workflow: what its steps may say, whether
// a given spec says it correctly, and the Definition that the engine runs.
package workflow

import (
	"time"

	"millrace/app/template"
	"millrace/app/value"
)

// Definition is a compiled workflow. It never changes and is safe to share.
type Definition struct {
	// Spec is the spec in its canonical form, which is what a version stores.
	Spec        *value.Object
	Description string
	Inputs      []Input
	Triggers    Triggers
	Start       string
	Steps       []*Step
	// Result is a step outside the graph that renders the run's result; nil by default.
	Result   *Step
	MaxSteps int

	byID map[string]*Step
}

// Triggers says how runs may start.
type Triggers struct {
	Manual, Webhook bool
}

// ResultID stands for Definition.Result where a step's id is expected. No step can have it.
const ResultID = "(result)"

// Step returns the step with the given id, or nil.
func (d *Definition) Step(id string) *Step {
	if id == ResultID {
		return d.Result
	}
	return d.byID[id]
}

// Step is one node of the graph.
type Step struct {
	ID, Name string
	Type     *StepType
	// Routes maps each connected port to the step that it leads to.
	Routes  map[Port]string
	Timeout time.Duration
	Retry   Retry
	// Block holds the type's own fields, with their defaults.
	Block *value.Object
	// Templates holds the block's fields that may have placeholders.
	Templates map[string]*template.Tree
	// Reads is what those templates name, so that a worker loads nothing else.
	Reads Reads
}

// Reads lists the run's data that a step uses.
type Reads struct {
	Inputs bool
	Steps  []string
}

// Port is a way out of a step. Its value is the field that connects it.
type Port string

// The ports.
const (
	Next    Port = "next"
	IfTrue  Port = "ifTrue"
	IfFalse Port = "ifFalse"
	OnError Port = "onError"
)

// Ports lists them in the order in which they are shown.
var Ports = []Port{Next, IfTrue, IfFalse, OnError}

// Target is the step that follows when this one leaves by port, or "" if the path ends.
// Only a true outcome falls back on next: a refusal must never take the granted path.
func (s *Step) Target(port Port) string {
	if to, ok := s.Routes[port]; ok || port != IfTrue {
		return to
	}
	return s.Routes[Next]
}

// HasSideEffects reports whether an attempt may change something outside Millrace.
func (s *Step) HasSideEffects() bool {
	return s.Type.sideEffects != nil && s.Type.sideEffects(s.Block)
}

// Seconds converts a number of seconds, to the microsecond that PostgreSQL keeps.
func Seconds(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}

package workflow

import (
	"strconv"
	"time"

	"millrace/app/core/schema"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Step is one node of the graph.
type Step struct {
	ID, Name string
	// Index is the step's place in the declared order.
	Index int
	Type  *StepType
	// Spec is the step as the version stores it.
	Spec *value.Object

	Routes []Route
	// Needs is nil for a step that is routed to, and empty for one that needs nothing.
	Needs   []Need
	RunWhen RunWhen
	// ElseOf is the step whose false If lets this one run.
	ElseOf string
	// Dependents lists the steps that need this one, or are its else.
	Dependents []*Step

	If, Foreach *template.Tree
	// Concurrency is how many items are worked at once.
	Concurrency     int
	Loop            *Loop
	ContinueOnError bool
	// MaxFailures, unless it is nil, is how many items may fail.
	MaxFailures *int
	// Sensitive lists paths in the output of one attempt. "*" stands for every member.
	Sensitive [][]string
	Timeout   time.Duration
	Retry     Retry

	// Block holds the type's own fields, with their defaults.
	Block *value.Object
	// Templates holds the block's fields that may have placeholders.
	Templates map[string]*template.Tree
	// Inline is the workflow that a subworkflow step holds.
	Inline *Definition
	// Schema is what a model's reply must meet; nil if it may be any text.
	Schema *schema.Schema
	// PlanReads is what If and Foreach name, and Reads what the block does, so that a worker loads nothing else.
	PlanReads, Reads Reads

	// OutputReads lists the paths that templates read in the step's output.
	OutputReads [][]string

	reach
	// readers holds the other steps that read the output of a repeated approval, and afterRefusal
	// lists those of its next steps that still follow when it is refused.
	readers      StepSet
	afterRefusal []string
}

// Reads lists the run's data that some templates use.
type Reads struct {
	Inputs, Trigger, State    bool
	Steps, Secrets, Callbacks []string
	// Item lists the paths that are read in a foreach's item.
	Item [][]string
	// Guarded lists the earlier steps whose sensitive values might come back from outside, and have to be masked.
	Guarded []string
}

// Loop repeats a step in rounds.
type Loop struct {
	// Until is nil for a loop that simply makes all of its rounds.
	Until *template.Tree
	// Collect may be nil too.
	Collect   *template.Tree
	Reads     Reads
	MaxRounds int
	Delay     time.Duration
	// AsksUntilAnswer is set if Until tests an approval's answer. Only the last round's then counts.
	AsksUntilAnswer bool
}

// Need is a step that another waits for. Branch, if set, is the way that it must have gone.
type Need struct{ Step, Branch string }

// RunWhen says what a step asks of its needs.
type RunWhen string

// The rules.
const (
	All    RunWhen = "all"
	Any    RunWhen = "any"
	Always RunWhen = "always"
)

// Port is a way out of a step. Its value is the field that connects it.
type Port string

// The ports.
const (
	Next    Port = "next"
	IfTrue  Port = "ifTrue"
	IfFalse Port = "ifFalse"
	OnCase  Port = "onCase"
	OnError Port = "onError"
)

// The branches of a condition or an approval, and that of a switch on which no case matches.
const (
	True        = "true"
	False       = "false"
	DefaultCase = "default"
)

// Route leads from a port to steps that then run in parallel.
type Route struct {
	Port Port
	// Case is the label, for OnCase.
	Case string
	To   []string
}

// Targets lists the steps at the end of one route.
func (s *Step) Targets(port Port, label string) []string {
	for _, r := range s.Routes {
		if r.Port == port && r.Case == label {
			return r.To
		}
	}
	return nil
}

// After lists the steps that follow when this one has completed, having gone the
// way of branch. A false one never falls back on next: a refusal must not take the granted path.
func (s *Step) After(branch string) []string {
	var to []string
	switch {
	case s.Type == Switch:
		to = s.Targets(OnCase, branch)
	case branch == False && s.afterRefusal != nil:
		return s.afterRefusal
	case branch == False:
		return s.Targets(IfFalse, "")
	case branch == True:
		to = s.Targets(IfTrue, "")
	}
	if to == nil {
		return s.Targets(Next, "")
	}
	return to
}

// HandlesFailure reports whether the run goes on when the step fails.
func (s *Step) HandlesFailure() bool { return s.Handles(true) }

// Handles is HandlesFailure for one failure, which continueOnError may or may not forgive.
func (s *Step) Handles(forgivable bool) bool {
	return forgivable && s.PassesFailure() || s.Targets(OnError, "") != nil
}

// PassesFailure reports whether it goes on as if the step had completed. With MaxFailures, continueOnError is about the items alone.
func (s *Step) PassesFailure() bool {
	return s.ContinueOnError && s.MaxFailures == nil && s.Targets(OnError, "") == nil
}

// Repeats reports whether the step is worked in items or rounds.
func (s *Step) Repeats() bool { return s.Foreach != nil || s.Loop != nil }

// IsGate reports whether the step decides what may follow it. One that was skipped or has failed lets nothing through.
func (s *Step) IsGate() bool { return s.Type.branches != nil }

// Branches lists the ways that the step can go. A condition or a switch that repeats goes none.
func (s *Step) Branches() []string {
	if !s.IsGate() || s.Repeats() && s.Type != Approval {
		return nil
	}
	return s.Type.branches(s)
}

// BranchOf is the way that the step has gone if it gave an output. A gate's first member says that.
func (s *Step) BranchOf(output any) string {
	if s.Branches() == nil {
		return ""
	}
	if s.Repeats() {
		return strconv.FormatBool(allGranted(output))
	}
	branch, _ := value.Child(output, s.Output().Fields[0].Name)
	return value.Text(branch)
}

// HasSideEffects reports whether an attempt may change something outside Millrace.
func (s *Step) HasSideEffects() bool {
	return s.Type.sideEffects != nil && s.Type.sideEffects(s.Block)
}

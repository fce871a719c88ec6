package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

const (
	day  = 86400
	year = 366 * day
)

// StepType declares a kind of step. Validation, pages, the JSON Schema and
// scheduling all read this declaration, so a new type needs only it and an executor.
type StepType struct {
	Name, Label string
	// Icon is the name of a Lucide icon.
	Icon string
	// About is the type's line in the palette. Gist names the fields that sum a step up on its node.
	About  string
	Gist   []string
	Fields []field.Field
	Queue  Queue
	// UsesModel is set for a type whose work is an agent's turn, with a transcript.
	UsesModel bool
	// Workspace is set for a type that works in the run's folder.
	Workspace bool
	// Pure is set for a type whose output follows from its fields alone.
	Pure bool

	// output is the shape of what the step gives; nil if it can be anything.
	output      func(block *value.Object) field.Field
	branches    func(s *Step) []string
	sideEffects func(block *value.Object) bool
	// check refuses what the declarations alone can't.
	check func(c *compiler, s *Step, at problem.Path)
}

// Queue names the workers that make a type's attempts. Each queue has its own,
// so that slow work never starves the rest. The names are stored with jobs.
type Queue string

// The queues, from the shortest work to the longest.
const (
	QuickQueue   Queue = "quick"
	RequestQueue Queue = "request"
	TurnQueue    Queue = "turn"
	BuildQueue   Queue = "build"
)

// StepTypes lists every type.
var StepTypes = []*StepType{Agent, Prompt, Tool, HTTP, Integration, Clone, Push, Command, Condition, Switch, Approval, Wait, Delay, Transform, Subworkflow}

// FindStepType returns the type with the given name, or nil.
func FindStepType(name string) *StepType {
	for _, t := range StepTypes {
		if t.Name == name {
			return t
		}
	}
	return nil
}

func stepTypeNames() []string {
	names := make([]string, len(StepTypes))
	for i, t := range StepTypes {
		names[i] = t.Name
	}
	return names
}

// Output is what is known of the shape of a step's output.
func (s *Step) Output() field.Field {
	shape := s.attemptOutput()
	if s.Collects() {
		shape = field.Field{Kind: field.List, Item: anything}
	}
	if s.Foreach != nil {
		return field.Field{Kind: field.List, Item: &shape}
	}
	return shape
}

// Collects reports whether the step gives what its rounds have collected.
func (s *Step) Collects() bool { return s.Loop != nil && s.Loop.Collect != nil }

func (s *Step) attemptOutput() field.Field {
	if s.Type.output == nil {
		return field.Field{Kind: field.Any}
	}
	return s.Type.output(s.Block)
}

// gives is the output of a type that always has the same members.
func gives(members ...field.Field) func(*value.Object) field.Field {
	return func(*value.Object) field.Field { return field.Field{Kind: field.Object, Fields: members} }
}

func trueOrFalse(*Step) []string { return []string{True, False} }
func always(*value.Object) bool  { return true }

// BranchLabel says in a word which way a step of this type went.
func (t *StepType) BranchLabel(branch string) string {
	if t == Approval {
		return map[string]string{True: "approved", False: "refused"}[branch]
	}
	return branch
}

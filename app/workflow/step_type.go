package workflow

import (
	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/value"
)

const (
	day  = 86400
	year = 366 * day
)

// StepType declares a kind of step. Validation, pages and scheduling all read
// this declaration, so a new type needs only it and an executor.
type StepType struct {
	Name, Label string
	// Icon is the name of a Lucide icon.
	Icon   string
	Fields []field.Field
	// Output is the shape of what the step gives; nil when it can be anything.
	Output []field.Field
	// Branches is set for a type that leaves by IfTrue or IfFalse.
	Branches bool
	Pace     Pace

	sideEffects func(block *value.Object) bool
	// prepare may rewrite the block before its templates are compiled, and
	// check may refuse what the declarations alone can't.
	prepare, check func(s *Step, at problem.Path, problems *problem.List)
}

// Pace is how long a type's attempts tend to take. Each pace has its own
// workers, so that slow work never starves the rest.
type Pace string

// The paces.
const (
	Quick   Pace = "quick"
	Request Pace = "request"
	Turn    Pace = "turn"
)

// StepTypes lists every type.
var StepTypes = []*StepType{Agent, HTTP, Condition, Approval, Delay, Transform}

func findStepType(name string) *StepType {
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

// BranchLabel says in a word which way a step of this type went.
func (t *StepType) BranchLabel(branch string) string {
	if t == Approval {
		return map[string]string{"true": "approved", "false": "refused"}[branch]
	}
	return branch
}

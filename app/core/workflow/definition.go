// Package workflow is the model of a workflow: what its steps may say, whether
// a given spec says it correctly, and the Definition that the engine runs.
package workflow

import (
	"time"

	"millrace/app/core/value"
)

// Definition is a compiled workflow. It never changes and is safe to share.
type Definition struct {
	// Spec is the spec in its canonical form, which is what a version stores.
	Spec        *value.Object
	Description string
	Inputs      Inputs
	Variables   *value.Object
	Triggers    Triggers
	// Workspace is nil if the workflow declares none.
	Workspace *Workspace
	// Starts lists the steps that a run is routed to when it begins. Entries adds the steps that need nothing.
	Starts []*Step
	Steps  []*Step
	// Result is a step outside the graph that renders the run's result and the state that it saves.
	// It is nil if the spec has neither.
	Result *Step
	// MaxSteps is how many steps a run may visit.
	MaxSteps int
	// Timeout bounds a whole run. It is 0 if there is no limit.
	Timeout       time.Duration
	ErrorWorkflow string
	Budget        Budget
	Concurrency   Concurrency
	// UsedInputs lists the inputs that templates name, declared or not.
	UsedInputs []string
	Secrets    Secrets

	// WithNeeds holds the steps that are decided by their needs instead of being routed to.
	WithNeeds StepSet
	// UsesState is set if the workflow reads or saves state.
	UsesState bool
	// HasCycle is set if the routes form a cycle.
	HasCycle bool

	byID map[string]*Step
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

// StepIDs lists the steps' ids.
func (d *Definition) StepIDs() []string {
	ids := make([]string, len(d.Steps))
	for i, s := range d.Steps {
		ids[i] = s.ID
	}
	return ids
}

// Inline follows the ids of subworkflow steps down to a definition that is written inside this one.
// It returns nil if the path leads to none.
func (d *Definition) Inline(path []string) *Definition {
	for _, id := range path {
		s := d.Step(id)
		if s == nil || s.Inline == nil {
			return nil
		}
		d = s.Inline
	}
	return d
}

// Seconds converts a number of seconds, to the microsecond that PostgreSQL keeps.
func Seconds(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}

package run

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/workflow"
)

// A step is recursive in a run if the same step, in a run above, has led to that run. The limit on depth alone can't stop
// a recursion that has no end, since eight calls at each level make a billion runs on the way there. So the root
// also counts the calls that recursive steps have open, and fails the whole tree when there are too many.

// Caller is a step that has started a child run.
type Caller struct {
	Workflow uuid.UUID `json:"workflow"`
	// Inline leads to the definition that has the step, as in Meta.
	Inline []string `json:"inline,omitempty"`
	Step   string   `json:"step"`
	// Many is set if one visit can start many children: by its items, its rounds or a model's choice.
	Many bool `json:"many,omitempty"`
}

func (c Caller) is(workflowID uuid.UUID, inline []string, stepID string) bool {
	return c.Workflow == workflowID && c.Step == stepID && slices.Equal(c.Inline, inline)
}

// CallersOfChild returns the Callers of a child that a step of this run starts. workflowID is this run's.
func (m Meta) CallersOfChild(workflowID uuid.UUID, s *workflow.Step) []Caller {
	caller := Caller{Workflow: workflowID, Inline: m.Inline, Step: s.ID, Many: s.Repeats() || s.Type.UsesModel}
	return slices.Concat(m.Callers, []Caller{caller})
}

// IsRecursive reports whether a step of this run has also led to it. workflowID is this run's.
func (m Meta) IsRecursive(workflowID uuid.UUID, stepID string) bool {
	return slices.ContainsFunc(m.Callers, func(c Caller) bool { return c.is(workflowID, m.Inline, stepID) })
}

// Multiplies reports whether a step that can start many children has led to this run more than once.
func (m Meta) Multiplies() bool {
	for i, c := range m.Callers {
		isSame := func(other Caller) bool { return other.is(c.Workflow, c.Inline, c.Step) }
		if c.Many && slices.ContainsFunc(m.Callers[:i], isSame) {
			return true
		}
	}
	return false
}

// OpenRecursiveCalls counts the calls that the run's recursive steps have open in a state.
// A foreach counts all of its items until it ends, since they are stored before any of them begins.
func (m Meta) OpenRecursiveCalls(workflowID uuid.UUID, state State) int {
	calls := 0
	for _, v := range state.Open {
		switch {
		case !m.IsRecursive(workflowID, v.Step):
		case v.Items > 0:
			calls += v.Items
		case v.Tasks[0].Child != uuid.Nil:
			calls++
		}
	}
	return calls
}

// Recursed tells a root that a step below it has opened recursive calls or, with a negative number, closed them.
type Recursed struct{ Calls int }

// TooManyCalls is the error of a tree whose recursion has passed workflow.MaxRecursiveCalls.
var TooManyCalls = fmt.Sprintf("A workflow that calls itself has more than the limit of %d such calls open at once. "+
	"Give it an if that ends the recursion. If it does end, lower the concurrency of its foreach, or give that a shorter list.",
	workflow.MaxRecursiveCalls)

func (e Recursed) apply(a *advance) bool {
	a.RecursiveCalls += e.Calls
	if e.Calls > 0 && a.RecursiveCalls > workflow.MaxRecursiveCalls {
		return Halt{Message: TooManyCalls}.apply(a)
	}
	return true
}

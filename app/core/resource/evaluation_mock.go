package resource

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// unlessGiven hides a field from the form while it has no value.
var unlessGiven = field.Form{Applies: func(*value.Object) bool { return false }}

var outcomeFields = []field.Field{
	{Name: "output", Kind: field.Any, Help: "What the step gives."},
	{Name: "error", Pattern: Printable, Help: "Or what it fails with."},
	{Name: "approved", Kind: field.Bool, Form: field.Form{Applies: field.When("output", "")}, Help: "For an approval, the decision."},
	{Name: "note", Form: field.Form{Applies: field.Given("approved")}, Help: "The approver's note."},
	{Name: "values", Kind: field.Map, Item: anything, Form: field.Form{Applies: field.Given("approved")}, Help: "The fields that the approver changes."},
	{Name: "items", Kind: field.List, Item: anything, Form: unlessGiven, Help: "Or an outcome for each item of a foreach. The last repeats."},
	{Name: "rounds", Kind: field.List, Item: anything, Form: unlessGiven, Help: "Or an outcome for each round of a loop. The last repeats."},
	{Name: "mocks", Kind: field.Map, Item: anything, Form: unlessGiven, Help: "Or the mocks of the child run, which then really runs."},
}

var mockFields = append(slices.Clip(outcomeFields), field.Field{
	Name: "later", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: outcomeFields},
	Form: field.Form{Label: "Later visits", Group: "On a cycle"}, Help: "The outcomes of the visits after the first. The last repeats.",
})

// Turn says which of a step's repetitions some work is for.
type Turn struct {
	// Lap is how often the step was visited before.
	Lap int `json:"lap,omitempty"`
	// Item and Round count from 1, and are 0 for work that is for neither.
	Item  int `json:"item,omitempty"`
	Round int `json:"round,omitempty"`
}

// Mock is what a case has a step give in place of its work.
type Mock struct {
	// Outcome is nil if the work is not mocked.
	Outcome *value.Object
	// OfPart is set if the outcome is that of one item or round. Otherwise it stands for the whole visit.
	OfPart bool
}

// Mock finds the mock of a step. path has the ids of the steps that lead down to it, and turns has the turn of each.
func (c *Case) Mock(path []string, turns []Turn) Mock {
	var found Mock
	mocks, start := c.mocks, 0
	for i := range path {
		found = mockOfTurn(mocks.Object(strings.Join(path[start:i+1], "/")), turns[i])
		if found.Outcome.Has("mocks") {
			mocks, start = found.Outcome.Object("mocks"), i+1
			found = Mock{}
		}
	}
	return found
}

func mockOfTurn(first *value.Object, turn Turn) Mock {
	mock := Mock{Outcome: first}
	if later := first.List("later"); turn.Lap > 0 && len(later) > 0 {
		mock.Outcome = nthOrLast(later, turn.Lap)
	}
	if mock.Outcome.Has("items") {
		mock = Mock{Outcome: nthOrLast(mock.Outcome.List("items"), turn.Item), OfPart: true}
	}
	if mock.Outcome.Has("rounds") {
		mock = Mock{Outcome: nthOrLast(mock.Outcome.List("rounds"), turn.Round), OfPart: true}
	}
	return mock
}

// nthOrLast counts from 1, and is nil for 0.
func nthOrLast(outcomes []any, n int) *value.Object {
	if n == 0 || len(outcomes) == 0 {
		return nil
	}
	outcome, _ := outcomes[min(n, len(outcomes))-1].(*value.Object)
	return outcome
}

// MockedSteps lists the paths of the steps whose work the case mocks.
func (c *Case) MockedSteps() []string { return mockedSteps(c.mocks, "", nil) }

func mockedSteps(mocks *value.Object, above string, paths []string) []string {
	for _, key := range mocks.Keys() {
		paths = mockedBy(mocks.Object(key), above+key, paths)
	}
	return paths
}

func mockedBy(outcome *value.Object, path string, paths []string) []string {
	for _, name := range repetitions {
		for _, inner := range outcome.Objects(name) {
			paths = mockedBy(inner, path, paths)
		}
	}
	if givesOutcome(outcome) && !slices.Contains(paths, path) {
		paths = append(paths, path)
	}
	return mockedSteps(outcome.Object("mocks"), path+"/", paths)
}

// repetitions names the members of a mock that list further outcomes of the same step.
var repetitions = []string{"later", "items", "rounds"}

func givesOutcome(mock *value.Object) bool {
	return mock.Has("output") || mock.Has("error") || mock.Has("approved")
}

// checkMocks checks the mocks of the run whose steps' paths start with above.
func (x examiner) checkMocks(mocks *value.Object, above string, at problem.Path) {
	for _, key := range mocks.Keys() {
		path, mock := above+key, mocks.Object(key)
		s := x.stepAt(path, at.Key(key))
		x.checkMock(mock, path, s, at.Key(key))
		for i, later := range mock.Objects("later") {
			x.checkMock(later, path, s, at.Key(key, "later").Index(i))
		}
	}
}

// checkMock is given a nil step where only a run can tell which it is.
func (x examiner) checkMock(mock *value.Object, path string, s *workflow.Step, at problem.Path) {
	details := mock.Len() - mock.Without("items", "rounds", "mocks").Len()
	switch {
	case details == 0:
		x.checkOutcome(mock, s, at)
	case details > 1 || givesOutcome(mock):
		x.Errorf(at, "must have just one of an outcome, items, rounds and mocks")
	case mock.Has("mocks"):
		for key, inner := range mock.Object("mocks").All() {
			x.Object(mockFields, inner, at.Key("mocks", key))
		}
		x.checkMocks(mock.Object("mocks"), path+"/", at.Key("mocks"))
	case s != nil && mock.Has("items") && s.Foreach == nil:
		x.Errorf(at.Key("items"), "is for a step with a foreach, and %q has none; give it an output", s.ID)
	case s != nil && mock.Has("rounds") && s.Loop == nil:
		x.Errorf(at.Key("rounds"), "is for a step with a loop, and %q has none; give it an output", s.ID)
	case mock.Has("items"):
		x.checkParts(mock.List("items"), path, s, at.Key("items"))
	default:
		x.checkParts(mock.List("rounds"), path, s, at.Key("rounds"))
	}
}

func (x examiner) checkParts(outcomes []any, path string, s *workflow.Step, at problem.Path) {
	if len(outcomes) == 0 {
		x.Errorf(at, "must list at least one outcome")
	}
	for i, outcome := range outcomes {
		x.checkMock(x.Object(outcomeFields, outcome, at.Index(i)), path, s, at.Index(i))
	}
}

func (x examiner) checkOutcome(mock *value.Object, s *workflow.Step, at problem.Path) {
	switch decides := mock.Has("approved"); {
	case !givesOutcome(mock):
		x.Errorf(at, "must have an output, an error or, for an approval, approved")
	case decides && (mock.Has("output") || mock.Has("error")):
		x.Errorf(at.Key("approved"), "can't stand beside an output or an error; keep one")
	case s == nil || mock.Has("error"):
	case decides && s.Type != workflow.Approval:
		x.Errorf(at.Key("approved"), "is for an approval, and %q is a %s step; give it an output", s.ID, s.Type.Name)
	case decides || s.Repeats() || s.Branches() == nil:
	case !slices.Contains(s.Branches(), s.BranchOf(mock.Object("output"))):
		x.Errorf(at.Key("output"), "must say which way the step goes, by its %s: %s", s.Output().Fields[0].Name, strings.Join(s.Branches(), " or "))
	}
}

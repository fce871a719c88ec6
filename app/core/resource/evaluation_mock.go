package resource

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

var outcomeFields = []field.Field{
	{Name: "output", Kind: field.Any, Help: "What the step gives."},
	{Name: "error", Pattern: Printable, Help: "Or what it fails with."},
	{
		Name: "approved", Kind: field.Bool, Form: field.Form{Applies: field.When("output", "")},
		Help: "For an approval, the decision.",
	},
	{Name: "note", Form: field.Form{Applies: field.Given("approved")}, Help: "The approver's note."},
	{
		Name: "values", Kind: field.Map, Item: anyValue, Form: field.Form{Applies: field.Given("approved")},
		Help: "The fields that the approver changes.",
	},
	{
		Name: "items", Kind: field.List, Item: anyValue, Form: hiddenWhileEmpty,
		Help: "Or an outcome for each item of a foreach. The last repeats.",
	},
	{
		Name: "rounds", Kind: field.List, Item: anyValue, Form: hiddenWhileEmpty,
		Help: "Or an outcome for each round of a loop. The last repeats.",
	},
	{
		Name: "mocks", Kind: field.Map, Item: anyValue, Form: hiddenWhileEmpty,
		Help: "Or the mocks of the child run, which then really runs.",
	},
}

var mockFields = append(slices.Clip(outcomeFields), field.Field{
	Name: "later", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: outcomeFields},
	Form: field.Form{Label: "Later visits", Group: "On a cycle"},
	Help: "The outcomes of the visits after the first. The last repeats.",
})

// outcomeLists names the members of a mock that list further outcomes of the same step.
var outcomeLists = []string{"later", "items", "rounds"}

// Repetition says which visit, item and round of a step some work is for.
type Repetition struct {
	// Lap is how often the step was visited before.
	Lap int `json:"lap,omitempty"`
	// Item and Round count from 1, and are 0 for work that is for neither.
	Item  int `json:"item,omitempty"`
	Round int `json:"round,omitempty"`
}

// Mock is the outcome that a case gives a step in place of its work.
type Mock struct {
	// Outcome is nil if the work is not mocked.
	Outcome *value.Object
	// OfPart is set if the outcome is that of one item or round. Otherwise it stands for the whole visit.
	OfPart bool
}

// Mock finds the mock of a step. path has the ids of the steps that lead down to it, its own last, and repetitions
// has an entry for each of them.
func (c *Case) Mock(path []string, repetitions []Repetition) Mock {
	var found Mock
	mocks := c.mocks
	start := 0 // The keys of mocks are paths that begin at this index.
	for i := range path {
		key := strings.Join(path[start:i+1], "/")
		found = selectOutcome(mocks.Object(key), repetitions[i])
		if found.Outcome.Has("mocks") { // The step really runs, and its child run has mocks of its own.
			mocks = found.Outcome.Object("mocks")
			start = i + 1
			found = Mock{}
		}
	}
	return found
}

// selectOutcome picks the outcome of one visit, item and round from a step's mock.
func selectOutcome(spec *value.Object, repetition Repetition) Mock {
	mock := Mock{Outcome: spec}
	if later := spec.List("later"); repetition.Lap > 0 && len(later) > 0 {
		mock.Outcome = nthOrLast(later, repetition.Lap)
	}
	if mock.Outcome.Has("items") {
		mock = Mock{Outcome: nthOrLast(mock.Outcome.List("items"), repetition.Item), OfPart: true}
	}
	if mock.Outcome.Has("rounds") {
		mock = Mock{Outcome: nthOrLast(mock.Outcome.List("rounds"), repetition.Round), OfPart: true}
	}
	return mock
}

// nthOrLast returns the nth outcome, counted from 1, or the last if there are fewer. It returns nil for 0.
func nthOrLast(outcomes []any, n int) *value.Object {
	if n == 0 || len(outcomes) == 0 {
		return nil
	}
	outcome, _ := outcomes[min(n, len(outcomes))-1].(*value.Object)
	return outcome
}

// MockedSteps lists the paths of the steps whose work the case mocks.
func (c *Case) MockedSteps() []string { return appendMockedSteps(nil, c.mocks, "") }

func appendMockedSteps(paths []string, mocks *value.Object, prefix string) []string {
	for _, key := range mocks.Keys() {
		paths = appendMockedStep(paths, mocks.Object(key), prefix+key)
	}
	return paths
}

// appendMockedStep adds the path of one step if any of its outcomes replaces its work, and the mocked steps below it.
func appendMockedStep(paths []string, mock *value.Object, path string) []string {
	for _, list := range outcomeLists {
		for _, outcome := range mock.Objects(list) {
			paths = appendMockedStep(paths, outcome, path)
		}
	}
	if hasOutcome(mock) && !slices.Contains(paths, path) {
		paths = append(paths, path)
	}
	return appendMockedSteps(paths, mock.Object("mocks"), path+"/")
}

func hasOutcome(mock *value.Object) bool {
	return mock.Has("output") || mock.Has("error") || mock.Has("approved")
}

// checkMocks checks the mocks of one run. The paths of that run's steps start with prefix.
func (cc caseChecker) checkMocks(mocks *value.Object, prefix string, at problem.Path) {
	for _, key := range mocks.Keys() {
		path := prefix + key
		mock := mocks.Object(key)
		step := cc.resolveStep(path, at.Key(key))
		cc.checkMock(mock, path, step, at.Key(key))
		for i, later := range mock.Objects("later") {
			cc.checkMock(later, path, step, at.Key(key, "later").Index(i))
		}
	}
}

// checkMock checks the mock of one visit, item or round. step is nil where only a run can tell which step it is.
func (cc caseChecker) checkMock(mock *value.Object, path string, step *workflow.Step, at problem.Path) {
	nested := mock.Len() - mock.Without("items", "rounds", "mocks").Len()
	switch {
	case nested == 0:
		cc.checkOutcome(mock, step, at)
	case nested > 1 || hasOutcome(mock):
		cc.Errorf(at, "must have just one of an outcome, items, rounds and mocks")
	case mock.Has("mocks"):
		for key, inner := range mock.Object("mocks").All() {
			cc.Object(mockFields, inner, at.Key("mocks", key))
		}
		cc.checkMocks(mock.Object("mocks"), path+"/", at.Key("mocks"))
	case step != nil && mock.Has("items") && step.Foreach == nil:
		cc.Errorf(at.Key("items"), "is for a step with a foreach, and %q has none; give it an output", step.ID)
	case step != nil && mock.Has("rounds") && step.Loop == nil:
		cc.Errorf(at.Key("rounds"), "is for a step with a loop, and %q has none; give it an output", step.ID)
	case mock.Has("items"):
		cc.checkOutcomeList(mock.List("items"), path, step, at.Key("items"))
	default:
		cc.checkOutcomeList(mock.List("rounds"), path, step, at.Key("rounds"))
	}
}

func (cc caseChecker) checkOutcomeList(outcomes []any, path string, step *workflow.Step, at problem.Path) {
	if len(outcomes) == 0 {
		cc.Errorf(at, "must list at least one outcome")
	}
	for i, outcome := range outcomes {
		checked := cc.Object(outcomeFields, outcome, at.Index(i))
		cc.checkMock(checked, path, step, at.Index(i))
	}
}

func (cc caseChecker) checkOutcome(mock *value.Object, step *workflow.Step, at problem.Path) {
	if !hasOutcome(mock) {
		cc.Errorf(at, "must have an output, an error or, for an approval, approved")
		return
	}
	if mock.Has("approved") {
		cc.checkDecision(mock, step, at.Key("approved"))
		return
	}
	if step == nil || mock.Has("error") || step.Repeats() {
		return
	}
	branches := step.Branches()
	if branches != nil && !slices.Contains(branches, step.BranchOf(mock.Object("output"))) {
		cc.Errorf(at.Key("output"), "must say which way the step goes, by its %s: %s",
			step.Output().Fields[0].Name, strings.Join(branches, " or "))
	}
}

func (cc caseChecker) checkDecision(mock *value.Object, step *workflow.Step, at problem.Path) {
	switch {
	case mock.Has("output") || mock.Has("error"):
		cc.Errorf(at, "can't stand beside an output or an error; keep one")
	case step != nil && !step.Type.WaitsForDecision:
		cc.Errorf(at, "is for an approval, and %q is a %s step; give it an output", step.ID, step.Type.Name)
	}
}

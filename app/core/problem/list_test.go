package problem_test

import (
	"testing"

	"millrace/app/core/problem"
)

func TestWarningsAloneAreNoError(t *testing.T) {
	var list problem.List
	list.Warnf(problem.Path{"steps"}, "is odd")
	if err := list.Err("Not saved."); err != nil || list.Failed() {
		t.Errorf("got %v", err)
	}
}

func TestAListsErrorHasEveryProblemInOrder(t *testing.T) {
	var list problem.List
	list.Add(problem.Problem{File: "b.yaml", Message: "is empty"})
	list.Add(problem.Problem{File: "a.yaml", Line: 9, Path: problem.Path{"steps"}.Index(0), Message: "is wrong"})
	list.Add(problem.Problem{File: "a.yaml", Line: 2, Message: "is odd", Warning: true})
	list.Add(problem.Problem{Line: 1, Message: "has no file"})
	const want = `Not saved.
line 1: has no file
a.yaml:2: warning: is odd
a.yaml:9: steps.0: is wrong
b.yaml: is empty`
	err := list.Err("Not saved.")
	if !problem.Is(err, problem.Invalid) || err.Error() != want {
		t.Errorf("got\n%v", err)
	}
}

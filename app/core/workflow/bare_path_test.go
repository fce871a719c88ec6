package workflow_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func specWith(t *testing.T, members string) *value.Object {
	t.Helper()
	spec, err := value.JSON(`{"steps": [{"id": "a", "type": "transform", "transform": {"value": 1}}], ` + members + `}`).Object()
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func problemsOnSave(spec *value.Object) string {
	var problems problem.List
	workflow.Compile(spec, field.Checker{List: &problems})
	return fmt.Sprint(problems.All())
}

func TestAPathWithoutBracesIsPointedOut(t *testing.T) {
	for members, want := range map[string]string{
		`"saveState": {"cursor": "steps.a.output"}`:         `saveState.cursor: warning: is saved as plain text; did you mean "{{ steps.a.output }}"?`,
		`"saveState": {"n": {"all": ["state.n + 1"]}}`:      `saveState.n.all.0: warning`,
		`"saveState": {"at": "now"}`:                        `"{{ now }}"`,
		`"result": "steps.a.output[0] | upper"`:             `result: warning: is the result as plain text`,
		`"saveState": {"a": "{{ now }}", "b": "run. Fast"}`: `[]`,
	} {
		if got := problemsOnSave(specWith(t, members)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", members, got, want)
		}
	}
}

func TestAChatNeedsAnInputForTheMessage(t *testing.T) {
	spec := specWith(t, `"triggers": {"chat": {"enabled": true}}, "inputs": [{"name": "n", "type": "number"}]`)
	if got := problemsOnSave(spec); !strings.Contains(got, "triggers.chat.enabled: needs an input") {
		t.Errorf("saving gave %s", got)
	}
	if _, err := workflow.Load(spec); err != nil {
		t.Errorf("a stored version no longer loads: %v", err)
	}
}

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
	const steps = `"steps": [{"id": "a", "type": "transform", "transform": {"value": 1}}]`
	spec, err := value.JSON(`{` + steps + `, ` + members + `}`).Object()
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
	for _, c := range []struct{ members, want string }{
		{
			members: `"saveState": {"cursor": "steps.a.output"}`,
			want:    `saveState.cursor: warning: is saved as plain text; did you mean "{{ steps.a.output }}"?`,
		},
		{
			members: `"saveState": {"n": {"all": ["state.n + 1"]}}`,
			want:    `saveState.n.all.0: warning`,
		},
		{
			members: `"saveState": {"at": "now"}`,
			want:    `"{{ now }}"`,
		},
		{
			members: `"result": "steps.a.output[0] | upper"`,
			want:    `result: warning: is the result as plain text`,
		},
		{
			members: `"saveState": {"a": "{{ now }}", "b": "run. Fast"}`,
			want:    `[]`,
		},
	} {
		if got := problemsOnSave(specWith(t, c.members)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.members, got, c.want)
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

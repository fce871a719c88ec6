package resource_test

import (
	"fmt"
	"testing"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func definition(t *testing.T, spec string) *workflow.Definition {
	t.Helper()
	def, err := workflow.Load(object(t, spec))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

// parentWith returns a workflow of two steps, whose second runs an inline child of one step.
func parentWith(t *testing.T, first, second, inner string) *workflow.Definition {
	return definition(t, fmt.Sprintf(`{"steps": [
		{"id": %q, "type": "delay", "delay": {"seconds": 1}},
		{"id": %q, "type": "subworkflow", "subworkflow": {"inline": %s}}]}`, first, second, oneStep(inner)))
}

// specNaming returns an evaluation that names the steps of parentWith in every place where it can.
func specNaming(t *testing.T, first, second, inner string) *value.Object {
	return object(t, fmt.Sprintf(`{"workflow": "payout", "live": "%[1]s", "cases": [{
		"name": "wait",
		"mocks": {"%[1]s": {"output": "wait"}, "%[2]s/%[3]s": {"output": 1},
			"%[2]s": {"items": [{"mocks": {"%[3]s": {"output": 2}}}]}},
		"expect": ["steps.%[1]s.status == 'wait'", "steps.%[2]s.output.outputs.%[3]s == 1"],
		"sent": {"%[2]s/%[3]s": []},
		"guards": [{"step": "%[1]s", "ways": ["ifTrue"], "holds": ["%[2]s/%[3]s"]}],
		"after": {"%[2]s": ["%[1]s"]},
		"live": ["%[2]s/%[3]s"]}]}`, first, second, inner))
}

func TestFollowRenames(t *testing.T) {
	tests := []struct{ first, second, inner string }{
		{"wait", "notify", "send"},
		{"pause", "notify", "send"},
		{"wait", "tell", "send"},
		{"wait", "notify", "post"},
	}
	before := parentWith(t, "wait", "notify", "send")
	for i, test := range tests {
		after := parentWith(t, test.first, test.second, test.inner)
		if got := resource.RenamesSteps(before, after); got != (i > 0) {
			t.Errorf("%v: RenamesSteps is %t", test, got)
		}
		spec := specNaming(t, "wait", "notify", "send")
		original := value.Encode(spec)
		got := value.Encode(resource.FollowRenames(spec, before, after))
		if want := value.Encode(specNaming(t, test.first, test.second, test.inner)); got != want {
			t.Errorf("%v:\n got %s\nwant %s", test, got, want)
		}
		if value.Encode(spec) != original {
			t.Errorf("%v: the given spec was changed", test)
		}
	}
}

func TestFollowChildRenamesChangesOnlyWhatIsBelowItsCallers(t *testing.T) {
	tested := definition(t, `{"steps": [
		{"id": "send", "type": "subworkflow", "subworkflow": {"workflow": "child"}},
		{"id": "other", "type": "subworkflow", "subworkflow": {"workflow": "stranger"}}]}`)
	before := definition(t, oneStep("send"))
	after := definition(t, oneStep("post"))
	spec := object(t, `{"cases": [{"live": ["send", "send/send", "other/send"]}]}`)

	got := value.Encode(resource.FollowChildRenames(spec, tested, []string{"child"}, before, after))
	if got != `{"cases":[{"live":["send","send/post","other/send"]}]}` {
		t.Errorf("got %s", got)
	}
}

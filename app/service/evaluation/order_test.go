package evaluation

import (
	"testing"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func httpStep(id, routes string) string {
	return `{"id": "` + id + `", "type": "http", "http": {"url": "https://example.test"}` + routes + `}`
}

func approvalStep(routes string) string {
	return `{"id": "ask", "type": "approval", "approval": {"message": "Pay?"}` + routes + `}`
}

func TestACaseNoticesWhenStepsChangePlaces(t *testing.T) {
	fetch := httpStep("fetch", `, "next": "ask"`)
	ask := approvalStep(`, "ifTrue": "pay"`)
	pay := httpStep("pay", "")
	log := newCallLog()
	log.exits = map[string][]workflow.Exit{"fetch": {workflow.Success}, "ask": {"ifTrue"}, "pay": {workflow.Success}}

	spec := value.NewObject()
	expectOrder(spec, loadWorkflow(t, "fetch", fetch+","+ask+","+pay), log)
	const wantSpec = `{"guards":[{"step":"ask","ways":["ifTrue"],"holds":["pay"]}],"after":{"ask":["fetch"],"pay":["ask"]}}`
	if got := value.Encode(spec); got != wantSpec {
		t.Fatalf("got %s, want %s", got, wantSpec)
	}
	c := evaluationOf(spec).Cases[0]

	const unguarded = `The step "pay" is no longer behind "ask" (ifTrue).`
	tests := []struct {
		name, start, steps string
		want               []string
	}{
		{name: "unchanged", start: "fetch", steps: fetch + "," + ask + "," + pay},
		{
			name:  "a step in between",
			start: "fetch",
			steps: fetch + "," + approvalStep(`, "ifTrue": "new"`) + "," + httpStep("new", `, "next": "pay"`) + "," + pay,
		},
		{
			name:  "a refusal pays too",
			start: "fetch",
			steps: fetch + "," + approvalStep(`, "ifTrue": "pay", "ifFalse": "pay"`) + "," + pay,
			want:  []string{unguarded},
		},
		{
			name:  "the approval is gone",
			start: "fetch",
			steps: httpStep("fetch", `, "next": "pay"`) + "," + pay,
			want:  []string{unguarded, `The step "pay" no longer comes after "ask".`},
		},
		{
			name:  "the first step has moved to the end",
			start: "ask",
			steps: ask + "," + httpStep("pay", `, "next": "fetch"`) + "," + httpStep("fetch", ""),
			want:  []string{`The step "ask" no longer comes after "fetch".`},
		},
	}
	for _, test := range tests {
		wantTexts(t, test.name, compareOrder(c, loadWorkflow(t, test.start, test.steps), log), test.want)
	}
}

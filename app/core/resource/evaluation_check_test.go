package resource_test

import (
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

const payoutSpec = `{"inputs": [{"name": "amount", "type": "number"}], "steps": [
	{"id": "ask", "type": "approval", "approval": {"message": "Pay?"}},
	{"id": "each", "type": "transform", "foreach": "{{ [1, 2] }}", "transform": {"value": 1}},
	{"id": "notify", "type": "subworkflow", "subworkflow": {"workflow": "child"}},
	{"id": "pay", "type": "transform", "transform": {"value": 1}}]}`

func oneStep(id string) string {
	return `{"steps": [{"id": "` + id + `", "type": "transform", "transform": {"value": 1}}]}`
}

// knownWorkflows has the given versions of "payout", and a workflow "child" with the step "send".
func knownWorkflows(t *testing.T, payoutVersions ...string) field.Known {
	specs := map[string][]*value.Object{"child": {object(t, oneStep("send"))}}
	for _, spec := range payoutVersions {
		specs["payout"] = append(specs["payout"], object(t, spec))
	}
	return field.Known{Workflow: func(name string) []*value.Object { return specs[name] }}
}

func oneCase(members string) string {
	return `{"workflow": "payout", "cases": [{"name": "a", ` + members + `}]}`
}

func withMocks(mocks string) string { return oneCase(`"result": 1, "mocks": ` + mocks) }

func TestEvaluationProblems(t *testing.T) {
	tests := []specTest{
		{oneCase(`"inputs": {"amount": 1}, "expect": "steps.pay.status == 'completed'"`), ""},
		{oneCase(`"result": null`), ""},
		{oneCase(`"sent": {"notify/send": []}, "live": "notify/send"`), ""},
		{`{"workflow": "payout", "cases": []}`, "cases: must have from 1 to 500 cases"},
		{oneCase(`"result": 1}, {"name": "a", "result": 2`), `cases.1.name: another case is already named "a"`},
		{oneCase(`"judge": " "`), "cases.0: must have an expectation"},
		{oneCase(`"expect": "1 == 1"`), "cases.0.expect.0: reads nothing of the run"},
		{oneCase(`"expect": "secret.key == 1"`), `cases.0.expect.0: can't read "secret"`},
		{oneCase(`"expect": "steps.pay.outpt == 1"`), `cases.0.expect.0: can't read "outpt" there`},
		{oneCase(`"expect": "steps.paid.output == 1"`), `cases.0.expect.0: the workflow has no step "paid"`},
		{oneCase(`"result": 1, "inputs": {"sum": 1}`), `cases.0.inputs.sum: the workflow declares no input "sum"`},
		{oneCase(`"result": 1, "inputs": {"amount": "many"}`), "cases.0.inputs.amount: "},
		{oneCase(`"sent": {"notify/send": {}}`), "cases.0.sent.notify/send: can't see into a child run"},
		{oneCase(`"sent": {"pay": 1}`), "cases.0.sent.pay: must be an object with some of the step's fields"},
		{oneCase(`"result": 1, "live": "pay/x"`), `cases.0.live: the step "pay" starts no child run`},
		{oneCase(`"result": 1, "recorded": {"at": "noon"}`), "cases.0.recorded.at: must be a time"},
		{oneCase(`"after": {"gone": ["ask"]}`), `cases.0.after.gone: warning: the workflow has no step "gone"`},

		{withMocks(`{"ask": {"approved": true}, "each": {"items": [{"output": 1}]}, "pay": {"error": "no"}}`), ""},
		{withMocks(`{"notify": {"mocks": {"send": {"output": 1}}}}`), ""},
		{withMocks(`{"notify/sent": {"output": 1}}`), `cases.0.mocks.notify/sent: the workflow has no step "sent"`},
		{withMocks(`{"pay": {}}`), "cases.0.mocks.pay: must have an output, an error or"},
		{withMocks(`{"pay": {"approved": true}}`), "cases.0.mocks.pay.approved: is for an approval"},
		{withMocks(`{"ask": {"approved": true, "error": "no"}}`), "cases.0.mocks.ask.approved: can't stand beside"},
		{withMocks(`{"pay": {"items": [{"output": 1}]}}`), "cases.0.mocks.pay.items: is for a step with a foreach"},
		{withMocks(`{"pay": {"rounds": [{"output": 1}]}}`), "cases.0.mocks.pay.rounds: is for a step with a loop"},
		{withMocks(`{"each": {"items": []}}`), "cases.0.mocks.each.items: must list at least one outcome"},
		{withMocks(`{"each": {"output": 1, "items": [{"output": 1}]}}`), "cases.0.mocks.each: must have just one of"},
		{withMocks(`{"pay": {"output": 1, "later": [{}]}}`), "cases.0.mocks.pay.later.0: must have an output"},
	}
	known := knownWorkflows(t, payoutSpec)
	for _, test := range tests {
		_, problems := check(resource.KindEvaluation, object(t, test.spec), known)
		wantProblem(t, test.spec, problems, test.want)
	}
}

func TestACaseMayFitTheLatestOrTheLiveVersion(t *testing.T) {
	known := knownWorkflows(t, oneStep("latest"), oneStep("live"))
	for step, want := range map[string]string{
		"latest": "",
		"live":   "",
		"other":  `cases.0.mocks.other: the workflow has no step "other"; the only one is "latest"`,
	} {
		spec := withMocks(`{"` + step + `": {"output": 1}}`)
		_, problems := check(resource.KindEvaluation, object(t, spec), known)
		wantProblem(t, spec, problems, want)
	}
}

func TestAnyStepMayBeMockedWhileTheWorkflowIsUnknown(t *testing.T) {
	testSpecs(t, resource.KindEvaluation, []specTest{{withMocks(`{"any/step": {"approved": true}}`), ""}})
}

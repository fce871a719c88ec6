package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// refundSpec waits a day and asks for an approval, again and again until that is granted. Then it pays at the peer,
// with a secret that doesn't exist, and makes two more requests.
func refundSpec(peer *Peer) string {
	return fmt.Sprintf(`
start: rest
inputs: [{name: sum, type: number, required: true}]
steps:
  - {id: rest, type: delay, delay: {seconds: 86400}, next: ask}
  - {id: ask, type: approval, approval: {}, ifTrue: pay, ifFalse: rest}
  - id: pay
    type: http
    http: {method: POST, url: %[1]q, headers: {X-Key: "{{ secret.ABSENT }}"}, body: {sum: "{{ inputs.sum * 2 }}"}}
    next: each
  - {id: each, type: http, foreach: [1, 2], http: {method: POST, url: %[1]q}, continueOnError: true}
result: {paid: "{{ steps.pay.output.body }}"}`, peer.URL)
}

func TestCasesAreMockedAndSayWhatTheySaw(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	m.Apply(WorkflowYAML("refund", refundSpec(peer)))
	m.Apply(EvaluationYAML("cases", "refund", `
passRate: 0.3
cases:
  - name: a
    inputs: {sum: 4}
    mocks: &paid
      ask: {approved: false, later: [{approved: true}]}
      pay: {output: {body: 8}}
      each: {output: [a]}
    expect: [steps.pay.input.body.sum == 8, steps.each.output.0 == "a"]
    result: {paid: 8}
  - {name: b, inputs: {sum: 4}, mocks: *paid, expect: [result.paid > 9, steps.pay.output.bdy]}
  - {name: c, inputs: {sum: 4}, mocks: *paid, result: {paid: "8"}}
  - {name: d, inputs: {sum: 4}, mocks: {ask: {approved: true}, pay: {error: no funds}}, expect: not result}
  - {name: e, inputs: {sum: 4}, mocks: {ask: {approved: true}, pay: {error: no funds}}, expect: '"funds" in run.error'}
  - {name: f, inputs: {sum: 4}, expect: run.status == "failed"}`))

	result := m.Evaluate("cases", 0)
	expectVerdicts(t, result,
		"passed",
		`result.paid > 9 … result.paid is 8 … steps.pay.output is {"body":8}`,
		`wanted: {"paid":"8"} … got: {"paid":8}`,
		`"pay" failed: no funds`,
		"passed",
		`"ask" would wait for someone`,
	)
	Equal(t, result.Status, "passed")
	Equal(t, result.Passed, 2)
	Equal(t, result.Needed, 2)
	Equal(t, peer.Count(), 0)
}

func TestInvalidCasesAreRefusedOnSave(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(WorkflowYAML("refund", refundSpec(NewPeer(t))))
	withFields := func(fields string) string { return "{name: a, inputs: {sum: 1}, " + fields + "}" }
	withMocks := func(mocks string) string { return withFields("expect: result, mocks: {" + mocks + "}") }

	for _, test := range []struct{ cases, want string }{
		{"7", "must be an object"},
		{"{name: a, expect: result}", "cases.0.inputs.sum"},
		{withFields("judge: q") + ", " + withFields("judge: q"), "already named"},

		{withFields("expect: []"), "would test nothing"},
		{withFields(`expect: "1 == 1"`), "reads nothing"},
		{withFields("expect: not steps.pai"), "no step"},
		{withFields("expect: not reslt"), "did you mean"},
		{withFields(`expect: 'not steps["pay/x"]'`), "child run"},
		{withFields("expect: result, live: pai"), "no step"},
		{withFields("expect: result, recorded: {at: noon}"), "must be a time"},
		{withFields("sent: {pay: 1}"), "a list of its calls"},

		{withMocks("pai: {output: 1}"), `no step \"pai\"; did you mean \"pay\"`},
		{withMocks("pay/x: {output: 1}"), "starts no child run"},
		{withMocks("pay: {mocks: {x: {output: 1}}}"), "starts no child run"},
		{withMocks("pay: {approved: true}"), "is for an approval"},
		{withMocks("ask: {output: {}}"), "which way"},
		{withMocks("pay: {}"), "must have an output"},
		{withMocks("pay: {items: [{output: 1}]}"), "is for a step with a foreach"},
		{withMocks("each: {rounds: [{output: 1}]}"), "is for a step with a loop"},
		{withMocks("each: {items: []}"), "at least one"},
		{withMocks("each: {items: [{outpt: 1}]}"), "unknown field"},
		{withMocks("each: {items: [{output: 1}], output: 1}"), "just one of"},
	} {
		m.ApplyRefused(EvaluationYAML("bad", "refund", "cases: ["+test.cases+"]"), test.want)
	}
}

func TestAnEvaluationHasNoSideEffectThatIsNotListed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	tools := NewPeer(t)
	model := NewPeer(t, ByTurn(ModelReply("", "crm__delete", `{"id": 1}`, "workflow__send", `{}`), ModelReply("done")))
	sends := fmt.Sprintf("steps: [{id: post, type: http, http: {method: POST, url: %q}, continueOnError: true}]", peer.URL)
	m.Apply(ModelYAML("m", "openai", model.URL) + ServeTools(t, "crm", "", tools, "delete") + WorkflowYAML("send", sends))
	m.Apply(AgentYAML("doer", "tools: [crm/*, workflow/send]"))

	// The input picks one of four ways to send. The switch has the same id as the step that sends.
	m.Apply(WorkflowYAML("all", fmt.Sprintf(`
inputs: [{name: way}]
settings: {errorWorkflow: send}
steps:
  - id: post
    type: switch
    switch: {value: "{{ inputs.way }}"}
    onCase: {child: child, inline: inline, tool: tool, agent: agent}
  - {id: child, type: subworkflow, subworkflow: {workflow: send}, continueOnError: true}
  - {id: inline, type: subworkflow, subworkflow: {inline: {%s}}}
  - {id: tool, type: tool, tool: {tool: workflow/send}}
  - {id: agent, type: prompt, prompt: {agent: doer, prompt: go}, continueOnError: true}`, sends)))
	evaluateWays := func(caseFields string, ways ...string) api.Result {
		var cases []string
		for _, way := range ways {
			cases = append(cases, fmt.Sprintf("{name: %s, inputs: {way: %[1]s}, expect: run.status, %s}", way, caseFields))
		}
		m.Apply(EvaluationYAML("cases", "all", "cases: ["+strings.Join(cases, ",")+"]"))
		return m.Evaluate("cases", 0)
	}

	expectVerdicts(t, evaluateWays("live: post", "child", "inline", "tool", "agent"),
		`"child/post" would change`,
		`"inline/post"`,
		`"tool/post"`,
		`"agent" makes a call … crm/delete`,
	)
	expectVerdicts(t, evaluateWays("mocks: {child/post: {output: 1}}", "child"), "passed")
	m.WaitUntilIdle()
	Equal(t, peer.Count(), 0)
	Equal(t, tools.Count(), 0)

	expectVerdicts(t, evaluateWays("live: [child/post, agent]", "child", "agent", "tool"), "passed", "passed", `"tool/post"`)
	Equal(t, peer.Count(), 2)
	Equal(t, tools.Count(), 1)
}

func TestAJudgePassesOnlyAClearYes(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Apply(WorkflowYAML("greet", ConstantSpec("Good day")))
	m.Apply(EvaluationYAML("cases", "greet", "cases: [{name: a, judge: 'Is it polite?'}]"))
	expectVerdicts(t, m.Evaluate("cases", 0), "could not be asked … no model")

	model := NewPeer(t,
		ModelReply("**Yes.** It is."),
		ModelReply("NO\nIt is curt, yes."),
		ModelReply("Nobody knows"),
		Reply(401, `{"error": {"message": "bad key `+ModelKey+`"}}`),
	)
	m.Apply(ModelYAML("m", "openai", model.URL))
	for _, want := range []string{"passed", "said no. It is curt", "neither yes nor no", "bad key [secret]"} {
		expectVerdicts(t, m.Evaluate("cases", 0), want)
	}
	Contains(t, model.Next().Text, "Is it polite?", "Good day")
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func evaluated(c Client, name string, version int) api.Result {
	c.T.Helper()
	started := Must[api.Result](c, "POST", fmt.Sprintf("/evaluations/%s/results?version=%d", name, version), "")
	return Must[api.Result](c, "GET", "/results/"+started.ID.String()+"?wait=60s", "")
}

func evaluation(name, workflow, rest string) string {
	return fmt.Sprintf("kind: Evaluation\nmetadata: {name: %s}\nspec:\n  workflow: %s\n  %s\n", name, workflow, strings.ReplaceAll(strings.TrimSpace(rest), "\n", "\n  "))
}

// expectVerdicts takes, for each case, "passed" or words from its remarks.
func expectVerdicts(t *testing.T, result api.Result, want ...string) {
	t.Helper()
	Equal(t, len(result.Cases), len(want))
	for i, c := range result.Cases {
		if said := strings.Join(c.Remarks, "\n"); (c.Status == "passed") != (want[i] == "passed") {
			t.Errorf("%s: %s, want %s: %s", c.Name, c.Status, want[i], said)
		} else if c.Status != "passed" {
			Contains(t, said, strings.Split(want[i], " … ")...)
		}
	}
}

const refundFlow = `
inputs: [{name: sum, type: number, required: true}]
steps:
- {id: rest, type: delay, delay: {seconds: 86400}, next: ask}
- {id: ask, type: approval, approval: {}, ifTrue: pay, ifFalse: rest}
- {id: pay, type: http, http: {method: POST, url: %q, headers: {X-Key: "{{ secret.ABSENT }}"}, body: {sum: "{{ inputs.sum * 2 }}"}}, next: each}
- {id: each, type: http, foreach: [1, 2], http: {method: POST, url: %[1]q}, continueOnError: true}
result: {paid: "{{ steps.pay.output.body }}"}`

func TestCasesAreMockedAndSayWhatTheySaw(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	m.Apply(named("refund", "start: rest"+fmt.Sprintf(refundFlow, peer.URL)))
	const mocks = "inputs: {sum: 4}, mocks: {ask: {approved: false, later: [{approved: true}]}, pay: {output: {body: 8}}, each: {output: [a]}}"
	m.Apply(evaluation("cases", "refund", `
passRate: 0.3
cases:
- {name: a, `+mocks+`, expect: [steps.pay.input.body.sum == 8, steps.each.output.0 == "a"], result: {paid: 8}}
- {name: b, `+mocks+`, expect: [result.paid > 9, steps.pay.output.bdy]}
- {name: c, `+mocks+`, result: {paid: "8"}}
- {name: d, inputs: {sum: 4}, mocks: {ask: {approved: true}, pay: {error: no funds}}, expect: not result}
- {name: e, inputs: {sum: 4}, mocks: {ask: {approved: true}, pay: {error: no funds}}, expect: '"funds" in run.error'}
- {name: f, inputs: {sum: 4}, expect: run.status == "failed"}`))
	result := evaluated(m.Client, "cases", 0)
	expectVerdicts(t, result, "passed", `result.paid > 9 … result.paid is 8 … steps.pay.output is {"body":8}`, `wanted: {"paid":"8"} … got: {"paid":8}`,
		`"pay" failed: no funds`, "passed", `"ask" would wait for someone`)
	Equal(t, fmt.Sprint(result.Status, " ", result.Passed, " ", result.Needed, " ", peer.Count()), "passed 2 2 0")

	for spec, words := range map[string]string{
		`[{name: a, inputs: {sum: 1}, mocks: {pai: {output: 1}}, expect: result}]`:       `no step \"pai\"; did you mean \"pay\"`,
		`[{name: a, inputs: {sum: 1}, mocks: {pay/x: {output: 1}}, expect: result}]`:     "starts no child run",
		`[{name: a, inputs: {sum: 1}, mocks: {pay: {approved: true}}, expect: result}]`:  "is for an approval",
		`[{name: a, inputs: {sum: 1}, mocks: {ask: {output: {}}}, expect: result}]`:      "which way",
		`[{name: a, inputs: {sum: 1}, mocks: {pay: {}}, expect: result}]`:                "must have an output",
		`[{name: a, inputs: {sum: 1}, expect: []}]`:                                      "would test nothing",
		`[{name: a, inputs: {sum: 1}, expect: "1 == 1"}]`:                                "reads nothing",
		`[{name: a, inputs: {sum: 1}, expect: not steps.pai}]`:                           "no step",
		`[{name: a, inputs: {sum: 1}, expect: not reslt}]`:                               "did you mean",
		`[{name: a, inputs: {sum: 1}, expect: result, live: pai}]`:                       "no step",
		`[{name: a, expect: result}]`:                                                    "cases.0.inputs.sum",
		`[{name: a, inputs: {sum: 1}, judge: q}, {name: a, inputs: {sum: 1}, judge: q}]`: "already named",
		`[{name: a, inputs: {sum: 1}, expect: 'not steps["pay/x"]'}]`:                    "child run",
		`[7]`: "must be an object",

		`[{name: a, inputs: {sum: 1}, mocks: {pay: {items: [{output: 1}]}}, expect: result}]`:             "is for a step with a foreach",
		`[{name: a, inputs: {sum: 1}, mocks: {each: {rounds: [{output: 1}]}}, expect: result}]`:           "is for a step with a loop",
		`[{name: a, inputs: {sum: 1}, mocks: {each: {items: []}}, expect: result}]`:                       "at least one",
		`[{name: a, inputs: {sum: 1}, mocks: {each: {items: [{outpt: 1}]}}, expect: result}]`:             "unknown field",
		`[{name: a, inputs: {sum: 1}, mocks: {each: {items: [{output: 1}], output: 1}}, expect: result}]`: "just one of",
		`[{name: a, inputs: {sum: 1}, mocks: {pay: {mocks: {x: {output: 1}}}}, expect: result}]`:          "starts no child run",
		`[{name: a, inputs: {sum: 1}, sent: {pay: 1}}]`:                                                   "a list of its calls",
		`[{name: a, inputs: {sum: 1}, recorded: {at: noon}, expect: result}]`:                             "must be a time",
	} {
		m.Refused(400, "POST", "/apply", evaluation("bad", "refund", "cases: "+spec), words)
	}
}

func TestAnEvaluationHasNoSideEffectThatIsNotListed(t *testing.T) {
	t.Parallel()
	m, peer, tools := Serve(t), NewPeer(t), NewPeer(t)
	model := NewPeer(t, ByTurn(ModelReply("", "crm__delete", `{"id": 1}`, "workflow__send", `{}`), ModelReply("done")))
	send := fmt.Sprintf("steps: [{id: post, type: http, http: {method: POST, url: %q}, continueOnError: true}]", peer.URL)
	m.Apply(ModelYAML("m", "openai", model.URL) + ServeTools(t, "crm", "", tools, "delete") + named("send", send) + "\n---\nkind: Agent\nmetadata: {name: doer}\nspec: {tools: [crm/*, workflow/send]}")
	m.Apply(named("all", `
inputs: [{name: way}]
settings: {errorWorkflow: send}
steps:
- {id: post, type: switch, switch: {value: "{{ inputs.way }}"}, onCase: {child: child, inline: inline, tool: tool, agent: agent}}
- {id: child, type: subworkflow, subworkflow: {workflow: send}, continueOnError: true}
- {id: inline, type: subworkflow, subworkflow: {inline: {`+send+`}}}
- {id: tool, type: tool, tool: {tool: workflow/send}}
- {id: agent, type: prompt, prompt: {agent: doer, prompt: go}, continueOnError: true}`))
	try := func(rest string, ways ...string) api.Result {
		var cases []string
		for _, way := range ways {
			cases = append(cases, fmt.Sprintf("{name: %s, inputs: {way: %[1]s}, expect: run.status, %s}", way, rest))
		}
		return evaluated(m.Client, m.Apply(evaluation("cases", "all", "cases: ["+strings.Join(cases, ",")+"]")), 0)
	}
	expectVerdicts(t, try("live: post", "child", "inline", "tool", "agent"), `"child/post" would change`, `"inline/post"`, `"tool/post"`, `"agent" makes a call … crm/delete`)
	expectVerdicts(t, try("mocks: {child/post: {output: 1}}", "child"), "passed")
	awaitNoJobs(m)
	Equal(t, peer.Count()+tools.Count(), 0)
	expectVerdicts(t, try("live: [child/post, agent]", "child", "agent", "tool"), "passed", "passed", `"tool/post"`)
	Equal(t, [2]int{peer.Count(), tools.Count()}, [2]int{2, 1})
}

func TestAJudgePassesOnlyAClearYes(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Applyf("%s\n---\n%s", named("greet", fmt.Sprintf(constant, "Good day")), evaluation("cases", "greet", "cases: [{name: a, judge: 'Is it polite?'}]"))
	expectVerdicts(t, evaluated(m.Client, "cases", 0), "could not be asked … no model")
	model := NewPeer(t, ModelReply("**Yes.** It is."), ModelReply("NO\nIt is curt, yes."), ModelReply("Nobody knows"), Reply(401, `{"error": {"message": "bad key model-key-51a7"}}`))
	m.Apply(ModelYAML("m", "openai", model.URL))
	for _, want := range []string{"passed", "said no. It is curt", "neither yes nor no", "bad key [secret]"} {
		expectVerdicts(t, evaluated(m.Client, "cases", 0), want)
	}
	Contains(t, model.Next().Text, "Is it polite?", "Good day")
}

func TestARunBecomesACaseThatItsVersionPasses(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(200, `{"text": "{{ 7 }} \" }}"}`))
	spec := strings.NewReplacer("86400", "0", `headers: {X-Key: "{{ secret.ABSENT }}"}, `, "").Replace("start: rest" + fmt.Sprintf(refundFlow, peer.URL))
	id := m.StartRun(m.Apply(named("refund", spec)), `{"sum": 3}`)
	m.Refused(409, "POST", "/runs/"+id+"/case", "", "completed")
	for _, approved := range []bool{false, true} {
		m.Decide(m.WaitForApprovals(id, 1)[0], approved, "")
	}
	m.WaitForRun(id, run.Completed)
	Equal(t, Must[api.Resource](m.Client, "POST", "/runs/"+id+"/case", `{"name": "three"}`).Name, "refund-cases")
	m.Refused(400, "POST", "/runs/"+id+"/case", `{"name": "three"}`, "already named")
	for _, change := range [][3]string{
		{"output.body", "output.status", `got: {"paid":200}`}, {"* 2", "* 3", `body of the step "pay" … got: {"sum":9}`}, {"POST", "DELETE", `got: "DELETE"`},
		{"[1, 2], http: {method: POST", "[1, 2], http: {body: '{{ item.a.b }}', method: POST", `body of the step "each" differs in call 1 of 2`},
	} {
		m.Apply(named("refund", strings.Replace(spec, change[0], change[1], 1)))
		expectVerdicts(t, evaluated(m.Client, "refund-cases", 0), change[2])
	}
	expectVerdicts(t, evaluated(m.Client, "refund-cases", 1), "passed")
	Equal(t, peer.Count(), 3)
}

func TestEveryKindOfRunPassesItsOwnCase(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(200, `{"n": 1}`, "Set-Cookie", "session=hidden-60c1"), Reply(200, `{"n": 2}`), Reply(200, `{"n": 3}`))
	for i, spec := range []string{
		"steps: [{id: t, type: transform, transform: {value: '{{ run.id }}'}, next: a}, {id: a, type: http, http: {method: POST, url: '@/x/{{ 1 }}', query: {a: 1}, body: {id: '{{ steps.t.output }}'}}}]",
		"start: a\nsteps: [{id: a, type: http, http: {url: @}, if: steps.b, next: b}, {id: b, type: condition, condition: {expression: steps.a.output.body.n == 3}, ifFalse: a}]",
		"steps: [{id: a, type: subworkflow, subworkflow: {inline: {steps: [{id: b, type: http, http: {method: PUT, url: @}}]}}}]",
		"steps: [{id: d, type: delay, delay: {seconds: 0.1}, next: bad}, {id: bad, type: transform, transform: {value: '{{ 1 / 0 }}'}}, {id: ask, type: approval}]",
	} {
		name := m.Apply(named(fmt.Sprint("w", i), strings.ReplaceAll(spec, "@", peer.URL)))
		id := Must[api.Run](m.Client, "GET", "/runs/"+m.StartRun(name, `{}`)+"?wait=60s", "").ID
		Must[any](m.Client, "POST", "/runs/"+id+"/case", "")
		expectVerdicts(t, evaluated(m.Client, name+"-cases", 0), "passed")
		_, saved := m.Call("GET", "/catalog/Evaluation/"+name+"-cases", "")
		Contains(t, saved, []string{`"set-cookie":"[secret]"`, `"later"`, `"a/b"`, `steps.bad.status`}[i])
	}
}

func TestNoRouteGoesRoundAGate(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor, operator := invited(m, m.Client, "editor@example.com", "editor"), invited(m, m.Client, "operator@example.com", "operator")
	file := func(result string) string {
		return named("price", "triggers: {webhook: {enabled: true}}\n"+fmt.Sprintf(constant, result))
	}
	const path, cases = "/workflows/price/environments/", "cases:\n- {name: low, expect: result < 10}"
	m.Applyf("%s\n---\n%s", file("1"), evaluation("cheap", "price", cases))
	caller, secret := m.Apply("steps: [{id: a, type: tool, tool: {tool: workflow/price}}]"), m.NewWebhookSecret("price")
	runs := func(want string) {
		t.Helper()
		_, id := m.Deliver("price", secret, "{}")
		Equal(t, [3]string{string(m.WaitForRun(id, run.Completed).Result), m.RunForResult("price", `{}`), m.RunForResult(caller, `{}`)}, [3]string{want, want, want})
	}
	editor.Apply(file("50"))
	Must[any](editor.Client, "PUT", path+"prod", `{"version": 2}`)
	editor.Apply(file("1"))
	runs("50")
	Must[any](editor.Client, "DELETE", path+"prod", "")
	Must[any](m.Client, "PUT", path+"prod/gate", `{"evaluation": "cheap"}`)
	runs("1")

	editor.Apply(file("60"))
	Must[any](editor.Client, "POST", "/workflows/price/versions/2/rollback", "")
	Must[any](editor.Client, "POST", "/workflows/price/draft", file("70"))
	Must[any](editor.Client, "POST", "/workflows/price/draft/save", "")
	Equal(t, Must[api.Resource](editor.Client, "POST", "/workflows/import", file("80")).Name, "price-2")
	Must[any](editor.Client, "PUT", "/workflows/price/disable", "")
	Must[any](editor.Client, "PUT", "/workflows/price/enable", "")
	runs("1")

	editor.Refused(409, "PUT", path+"prod", `{"version": 6}`, "has not been run")
	expectVerdicts(t, evaluated(editor.Client, "cheap", 0), "result is 70")
	editor.Refused(409, "PUT", path+"prod", `{"version": 6}`, "failed on it")
	for _, easier := range []string{"cases:\n- {name: low, expect: result < 100}", cases + "\n- {name: any, expect: result}\npassRate: 0.5", cases + "\nlive: v"} {
		editor.Refused(409, "POST", "/apply", evaluation("cheap", "price", easier), "only an admin")
	}
	m.Refused(409, "DELETE", "/catalog/Evaluation/cheap", "", "gate of")
	m.Refused(409, "DELETE", path+"prod", "", "remove the gate first")

	Must[any](editor.Client, "PUT", path+"dev", `{"version": 6}`)
	operator.Refused(403, "POST", "/workflows/price/runs?environment=dev", "")
	editor.Refused(409, "POST", "/workflows/price/runs?environment=staging", "", "no version")
	inDev := m.WaitForRun(Must[api.Run](editor.Client, "POST", "/workflows/price/runs?environment=dev", "").ID, run.Completed)
	Equal(t, inDev.Environment+string(inDev.Result), "dev70")

	editor.Apply(file("2"))
	expectVerdicts(t, evaluated(editor.Client, "cheap", 7), "passed")
	editor.Apply(evaluation("cheap", "price", cases+"\n- {name: positive, expect: result > 0}"))
	editor.Refused(409, "PUT", path+"prod", `{"version": 7}`, "as it is now")
	evaluated(editor.Client, "cheap", 7)
	runs("1")
	Must[any](editor.Client, "PUT", path+"prod", `{"version": 7}`)
	runs("2")

	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	editor.Apply(file("3"))
	editor.Refused(409, "POST", "/evaluations/cheap/results", "", "approved it")
	editor.Refused(409, "PUT", path+"dev", `{"version": 8}`, "approved it")
	judge(m, "AgenticWorkflow", "price", 8, true)
	editor.Apply(file("4"))
	runs("2")
	Must[any](m.Client, "DELETE", path+"prod/gate", "")
	runs("2")
	Must[any](editor.Client, "DELETE", path+"prod", "")
	runs("3")
	Must[any](m.Client, "PUT", path+"prod/gate", `{"evaluation": "cheap"}`)
	runs("3")
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestARunBecomesACaseThatItsVersionPasses(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(200, `{"text": "{{ 7 }} \" }}"}`))
	makeRunnable := strings.NewReplacer("86400", "0", `headers: {X-Key: "{{ secret.ABSENT }}"}, `, "")
	spec := makeRunnable.Replace(refundSpec(peer))
	id := m.StartRun(m.Apply(WorkflowYAML("refund", spec)), `{"sum": 3}`)
	saveCase := "/runs/" + id + "/case"
	m.Refused(409, "POST", saveCase, "", "completed")

	m.DecideNext(id, false, true)
	m.WaitForRun(id, run.Completed)
	Equal(t, Must[api.Resource](m.Client, "POST", saveCase, `{"name": "three"}`).Name, "refund-cases")
	m.Refused(400, "POST", saveCase, `{"name": "three"}`, "already named")

	for _, ch := range []change{
		{"output.body", "output.status", `got: {"paid":200}`},
		{"* 2", "* 3", `body of the step "pay" … got: {"sum":9}`},
		{"POST", "DELETE", `got: "DELETE"`},
		{"[1, 2], http: {", "[1, 2], http: {body: '{{ item.a.b }}', ", `body of the step "each" differs in call 1 of 2`},
	} {
		expectChangeJudged(m.Client, "refund", spec, ch)
	}
	expectVerdicts(t, m.Evaluate("refund-cases", 1), "passed")
	Equal(t, peer.Count(), 3)
}

func TestEveryKindOfRunPassesItsOwnCase(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t,
		Reply(200, `{"n": 1}`, "Set-Cookie", "session=hidden-60c1"),
		Reply(200, `{"n": 2}`),
		Reply(200, `{"n": 3}`),
	)
	for _, test := range []struct{ name, spec, wantInCase string }{
		{
			name: "request",
			spec: `
steps:
  - {id: t, type: transform, transform: {value: "{{ run.id }}"}, next: a}
  - {id: a, type: http, http: {method: POST, url: "PEER/x/{{ 1 }}", query: {a: 1}, body: {id: "{{ steps.t.output }}"}}}`,
			wantInCase: `"set-cookie":"[secret]"`,
		},
		{
			name: "cycle",
			spec: `
start: a
steps:
  - {id: a, type: http, http: {url: PEER}, if: steps.b, next: b}
  - {id: b, type: condition, condition: {expression: steps.a.output.body.n == 3}, ifFalse: a}`,
			wantInCase: `"later"`,
		},
		{
			name: "child",
			spec: `
steps:
  - {id: a, type: subworkflow, subworkflow: {inline: {steps: [{id: b, type: http, http: {method: PUT, url: PEER}}]}}}`,
			wantInCase: `"a/b"`,
		},
		{
			name: "failure",
			spec: `
steps:
  - {id: d, type: delay, delay: {seconds: 0.1}, next: bad}
  - {id: bad, type: transform, transform: {value: "{{ 1 / 0 }}"}}
  - {id: ask, type: approval}`,
			wantInCase: "steps.bad.status",
		},
	} {
		m.Apply(WorkflowYAML(test.name, strings.ReplaceAll(test.spec, "PEER", peer.URL)))
		r := m.WaitForEnd(m.StartRun(test.name, `{}`))
		m.Post("/runs/"+r.ID+"/case", "")
		expectVerdicts(t, m.Evaluate(test.name+"-cases", 0), "passed")
		Contains(t, m.GetText("/catalog/Evaluation/"+test.name+"-cases"), test.wantInCase)
	}
}

func TestASavedCaseHoldsNoCallbackAddress(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, echoBody)
	spec := tellThenWaitSpec(peer, "")
	id := m.StartRun(m.Apply(WorkflowYAML("export", spec)), `{}`)
	address := peer.Next().Text
	callBack(m, address, `{"rows": 3}`)
	m.WaitForRun(id, run.Completed)

	m.Post("/runs/"+id+"/case", "")
	NotContains(t, m.GetText("/catalog/Evaluation/export-cases"), strings.TrimPrefix(address, m.URL), id)
	expectChangeJudged(m.Client, "export", spec, noChange)
	expectChangeJudged(m.Client, "export", spec, change{"run.callbacks.w", "run.url", `body of the step "tell"`})
}

func TestACaseOfARetryComparesTheWorkThatWasKept(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, echoBody)
	flaky := NewPeer(t, Reply(400, `{}`), OK)
	spec := fmt.Sprintf(`
steps:
  - id: child
    type: subworkflow
    subworkflow: {inline: {steps: [{id: pay, type: http, http: {method: POST, url: %[1]q, body: {sum: 5}}}]}}
    next: each
  - {id: each, type: http, foreach: [1, 2], http: {method: POST, url: %[1]q, body: {n: "{{ item }}"}}, next: last}
  - {id: last, type: http, http: {method: POST, url: %[2]q}}`, peer.URL, flaky.URL)
	failed := m.RunToFailure(m.Apply(WorkflowYAML("kept", spec)), `{}`, "400")
	retry := m.WaitForRun(m.Retry(failed.ID), run.Completed)
	m.Post("/runs/"+retry.ID+"/case", "")

	expectChangeJudged(m.Client, "kept", spec, noChange)
	expectChangeJudged(m.Client, "kept", spec, change{"sum: 5", "sum: 6", `"child/pay"`})
	expectChangeJudged(m.Client, "kept", spec, change{"{{ item }}", "{{ 1 }}", `"each" differs in call 2`})
}

func TestARunThatCannotBeHeldOrReplayedIsNoCase(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	expectNoCase := func(workflow, want string) {
		t.Helper()
		m.Refused(409, "POST", "/runs/"+m.RunToCompletion(workflow, `{}`).ID+"/case", "", want)
	}
	megabyte := NewPeer(t, Reply(200, `"`+strings.Repeat("x", 1<<20)+`"`))
	const fetches = "steps: [{id: each, type: http, foreach: '{{ range(%d) }}', http: {url: %q}}]\nresult: done"
	expectNoCase(m.Applyf(fetches, 17, megabyte.URL), `\"each\" are too large to hold`)
	expectNoCase(m.Applyf(fetches, 3, megabyte.URL), "limit of 2 MiB")

	dependsOnTime := m.Applyf(`
steps:
  - {id: began, type: transform, transform: {value: "{{ now }}"}, next: rest}
  - {id: rest, type: delay, delay: {seconds: 1}, next: late}
  - {id: late, type: http, if: now != steps.began.output, http: {url: %q}}`, NewPeer(t).URL)
	expectNoCase(dependsOnTime, "goes another way")
}

func TestCasesFollowARenamedStep(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, echoBody)
	editor := m.AddMember("editor@example.com", "editor")
	withIDs := func(first, second, inner string) string {
		return WorkflowYAML("order", fmt.Sprintf(`
steps:
  - {id: %[2]s, type: http, http: {method: POST, url: %[1]q, body: {sum: 5}}, next: %[3]s}
  - id: %[3]s
    type: subworkflow
    foreach: [1]
    subworkflow: {inline: {steps: [{id: %[4]s, type: http, http: {method: PUT, url: %[1]q}}]}}
result: "{{ steps.%[2]s.output.body.sum }}"`, peer.URL, first, second, inner))
	}
	m.RunAndSaveCase(m.Apply(withIDs("pay", "each", "tell")))
	saveFirstRun := "/runs/" + m.Runs("order")[0].ID + "/case"
	m.Put("/workflows/order/environments/prod/gate", `{"evaluation": "order-cases"}`)

	// Two steps are renamed, and then two swap their ids. The cases fit every version.
	editor.Apply(withIDs("charge", "each", "notify"))
	editor.Apply(withIDs("each", "charge", "notify"))
	Contains(t, m.GetText("/catalog/Evaluation/order-cases"), `"charge/notify"`, `steps.each.status`)
	editor.Post(saveFirstRun, `{"name": "of the first version"}`)
	for version := 1; version <= 3; version++ {
		expectVerdicts(t, editor.Evaluate("order-cases", version), "passed", "passed")
	}

	// A case that awaits its review follows a rename too, but isn't approved with it.
	requireReview(m.Client)
	editor.Post(saveFirstRun, `{"name": "unreviewed"}`)
	editor.Apply(withIDs("send", "charge", "notify"))
	reviewVersion(m, "AgenticWorkflow", "order", 4, true)
	expectVerdicts(t, editor.Evaluate("order-cases", 4), "passed", "passed")
	waiting := List[api.Submission](m.Client, "/reviews")[0]
	Contains(t, waiting.CreatedBy, editor.Email)
	reviewVersion(m, "Evaluation", "order-cases", waiting.Number, true)
	expectVerdicts(t, editor.Evaluate("order-cases", 4), "passed", "passed", "passed")
}

func TestCasesFollowARenamedStepOfACalledWorkflow(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	const child = "steps: [{id: %s, type: http, http: {method: POST, url: %q}}]"
	m.Apply(WorkflowYAML("notify", fmt.Sprintf(child, "send", peer.URL)))
	m.Apply(WorkflowYAML("order", "steps: [{id: tell, type: subworkflow, subworkflow: {workflow: notify}}]"))
	m.Apply(EvaluationYAML("cases", "order", `
cases: [{name: a, mocks: {tell/send: {output: 7}}, expect: steps.tell.output.outputs.send == 7}]`))

	m.Apply(WorkflowYAML("notify", fmt.Sprintf(child, "post", peer.URL)))
	expectVerdicts(t, m.Evaluate("cases", 0), "passed")
}

func TestACaseOfAFailedRunComparesWhatItSent(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	tell := fmt.Sprintf("id: tell, type: http, http: {method: POST, url: %q, body: {sum: 5}}", NewPeer(t, OK).URL)
	for name, spec := range map[string]string{
		"cleanup": fmt.Sprintf("steps: [{id: bad, %s}, {needs: [bad], runWhen: always, %s}]", failStep, tell),
		"ending":  fmt.Sprintf("steps: [{%s}]\nresult: '{{ 1 / 0 }}'", tell),
	} {
		failed := m.RunToFailure(m.Apply(WorkflowYAML(name, spec)), `{}`)
		m.Post("/runs/"+failed.ID+"/case", "")
		expectChangeJudged(m.Client, name, spec, noChange)
		expectChangeJudged(m.Client, name, spec, change{"sum: 5", "sum: 6", `body of the step "tell"`})
	}
}

func TestASavedCaseRoutesByItsRepeatedApprovals(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	spec := fmt.Sprintf(`
steps:
  - {id: ask, type: approval, foreach: [1, 2], approval: {message: "Pay {{ item }}?"}, ifTrue: pay, ifFalse: tell}
  - {id: pay, type: http, http: {method: POST, url: %[1]q}}
  - {id: tell, type: http, http: {method: PUT, url: %[1]q}}`, NewPeer(t, OK).URL)
	m.Apply(WorkflowYAML("batch", spec))
	for _, grantSecond := range []bool{true, false} {
		id := m.StartRun("batch", `{}`)
		approvals := m.WaitForApprovals(id, 2)
		m.Decide(approvals[0], true, "")
		m.Decide(approvals[1], grantSecond, "")
		m.WaitForRun(id, run.Completed)
		m.Post("/runs/"+id+"/case", fmt.Sprintf(`{"name": "%t"}`, grantSecond))
	}
	expectVerdicts(t, m.Evaluate("batch-cases", 0), "passed", "passed")

	m.Apply(WorkflowYAML("batch", strings.Replace(spec, "{{ item }}", "{{ item / 100 }}", 1)))
	expectVerdicts(t, m.Evaluate("batch-cases", 0), `message of the step "ask"`, `message of the step "ask"`)
}

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// echoBody answers with what it was sent.
func echoBody(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }

// saveAsCase runs a workflow to its end, and adds that run to the workflow's evaluation.
func saveAsCase(m *Server, workflow string) {
	m.T.Helper()
	id := m.WaitForRun(m.StartRun(workflow, `{}`), run.Completed).ID
	Must[any](m.Client, "POST", "/runs/"+id+"/case", `{"name": "saved"}`)
}

// change is a replacement in a workflow's text, and "passed" or words from the remarks of its case.
type change struct{ from, to, want string }

func TestASavedCaseComparesAllThatIsSent(t *testing.T) {
	t.Parallel()
	m, peer, model := Serve(t), NewPeer(t, echoBody), NewPeer(t, ModelReply("Dear customer"))
	viewer := invited(m, m.Client, "viewer@example.com", "viewer")
	const credential = "{kind: ApiCredential, metadata: {name: %s}, spec: {baseUrl: %q, auth: {type: bearer, secret: key-%[1]s-6120}}}\n---\n"
	m.Apply(fmt.Sprintf(credential, "bank", peer.URL) + fmt.Sprintf(credential, "shop", peer.URL) + ModelYAML("m", "openai", model.URL))
	Must[any](m.Client, "PUT", "/secrets/TEST", `{"value": "test-key-90114"}`)
	Must[any](m.Client, "PUT", "/secrets/FILE", `{"value": "{\"password\": \"file-key-55310\"}"}`)
	long := strings.Repeat("word ", 400)
	for name, test := range map[string]struct {
		steps   string
		changes []change
	}{
		"request": {
			steps: `[{id: pay, type: http, http: {apiCredential: bank, method: POST, url: "/pay/{{ run.id }}", query: {at: "{{ now }}"},
			  headers: {X-Key: "{{ secret.TEST }}", X-Team: north}, body: {amount: "{{ 10 }}", ref: "{{ run.id | truncate(13) }} {{ run.url }}"}}}]`,
			changes: []change{
				{"{{ 10 }}", "{{ 10 * 100 }}", `body of the step "pay" … "amount":1000`}, {"bank", "shop", `apiCredential … "shop"`},
				{"north", "south", "headers"}, {"secret.TEST", "secret.LIVE", `secrets … LIVE`}, {"/pay/", "/refund/", "url"},
				{"{{ now }}", "{{ now | date('YYYY') }}", "query"}, {"{{ run.url }}", "", "body"}, {"POST", "PUT", "method"},
				{"type: http,", "type: http, name: Pay it, timeoutSeconds: 9,", "passed"}, {"method: POST,", "method: POST, expectStatus: [200],", "passed"},
				{"}}}]", "}}, next: more}, {id: more, type: http, http: {url: @}}]", `"more" would send something`},
				{"type: http,", "type: http, loop: {maxRounds: 3},", `loop of the step "pay"`},
				{"type: http,", "type: http, foreach: [1, 2],", "number of calls"},
			},
		},
		"placeholder": {
			steps: `[{id: t, type: transform, transform: {value: {sum: 5, at: "{{ now }}", id: "{{ run.id }}", pick: "{{ range(999) | random }}"}}, next: a},
			  {id: a, type: http, http: {method: POST, url: @, body: "{{ steps.t.output }}"}, next: own},
			  {id: own, type: condition, condition: {expression: steps.a.output.body.id == run.id}, ifTrue: b}, {id: b, type: http, http: {url: @/b}}]`,
			changes: []change{
				{"sum: 5", "sum: 500", `"sum":500`}, {"{{ steps.t.output }}", "{{ inputs }}", "body"}, {"/b}", "/c}", `url of the step "b"`},
				{"/b}", "/b, body: text}", `body of the step "b"`}, {"/b}", "/b, method: GET, headers: {}}", "passed"},
			},
		},
		"secret": {
			steps:   `[{id: a, type: http, http: {method: POST, url: @, body: {key: "{{ (secret.FILE | fromjson).password }}", n: 1}}}]`,
			changes: []change{{"n: 1", "n: 2", `"key":"[secret:FILE.password]"`}},
		},
		"items": {
			steps: `[{id: each, type: http, foreach: "{{ range(150) }}", http: {method: POST, url: "@/{{ item }}", body: "` + long + `{{ item }}"}}]`,
			changes: []change{
				{"POST", "DELETE", `in call 1 of 150 … DELETE`}, {"range(150)", "range(151)", "number of calls … 151"},
				{`word {{ item }}`, `word {{ item if item < 149 else 0 }}`, "call 150 of 150"}, {`word {{ item }}`, `word {{ item + 1 }}`, `word 1"`},
			},
		},
		"rounds": {
			steps: `[{id: pages, type: http, loop: {until: output.body.page == 3, maxRounds: 5},
			  http: {method: POST, url: @, body: {page: "{{ (last.body.page or 0) + 1 }}"}}}]`,
			changes: []change{{"last.body.page or 0", "0", "call 2 of 3"}, {"== 3", "== 2", "number of calls"}},
		},
		"children": {
			steps: `[{id: each, type: subworkflow, foreach: [1, 2], next: tell, subworkflow: {inputs: {n: "{{ item }}"}, inline: {inputs: [{name: n, type: number}],
			  steps: [{id: get, type: http, http: {method: PUT, url: @, body: {n: "{{ inputs.n }}"}}, next: pay},
			    {id: pay, type: http, http: {method: POST, url: @, body: {sum: "{{ steps.get.output.body.n }}", id: "{{ run.id }}"}}}]}}},
			  {id: tell, type: http, http: {method: POST, url: @, body: {child: "{{ steps.each.output[1].runId }}"}}}]`,
			changes: []change{{"body.n }}", "body.n * 100 }}", `"each/pay" … "sum":100`}, {"steps.get.output.body.n", "1", `"each/pay" differs in call 2`}},
		},
		"prompt": {
			steps:   `[{id: write, type: prompt, prompt: {system: Be kind., prompt: "Today is {{ now | date('YYYY-MM-DD') }}. Write a greeting."}}]`,
			changes: []change{{"a greeting", "a threat", `prompt of the step "write"`}, {"kind", "curt", "system"}},
		},
	} {
		spec := "steps: " + strings.NewReplacer("@", peer.URL, "\t", " ").Replace(test.steps)
		saveAsCase(m, m.Apply(named(name, spec)))
		sent := peer.Count() + model.Count()
		exported := viewer.read("GET", "/evaluations/"+name+"-cases/export", nil)
		Equal(t, Must[api.Applied](m.Client, "POST", "/apply", exported).Items[0].Version, 1)
		expectVerdicts(t, evaluated(m.Client, name+"-cases", 0), "passed")
		for _, c := range test.changes {
			Contains(t, spec, c.from)
			m.Apply(named(name, strings.Replace(spec, c.from, strings.ReplaceAll(c.to, "@", peer.URL), 1)))
			expectVerdicts(t, evaluated(m.Client, name+"-cases", 0), c.want)
		}
		Equal(t, peer.Count()+model.Count(), sent)
	}
	page := viewer.read("GET", "/evaluations/request-cases", nil)
	Contains(t, page, "What isn't compared", "pay.url", "The run's id", "pay.query.at", "The time", "pay.headers.X-Key")
}

func TestASavedCaseHoldsNoCallbackAddress(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, echoBody)
	spec := fmt.Sprintf(`steps: [{id: ask, type: http, http: {method: POST, url: %q, body: "{{ run.callbacks.done }}"}, next: done}, {id: done, type: wait}]`, peer.URL)
	id := m.StartRun(m.Apply(named("export", spec)), `{}`)
	path := strings.TrimPrefix(peer.Next().Text, m.URL)
	m.Send("POST", path, `{"rows": 3}`)
	m.WaitForRun(id, run.Completed)
	Must[any](m.Client, "POST", "/runs/"+id+"/case", "")
	expectVerdicts(t, evaluated(m.Client, "export-cases", 0), "passed")
	_, saved := m.Call("GET", "/catalog/Evaluation/export-cases", "")
	Equal(t, strings.Contains(saved, path) || strings.Contains(saved, id), false)
	m.Apply(named("export", strings.Replace(spec, "run.callbacks.done", "run.url", 1)))
	expectVerdicts(t, evaluated(m.Client, "export-cases", 0), `body of the step "ask"`)
}

func TestACaseOfARetryComparesTheWorkThatWasKept(t *testing.T) {
	t.Parallel()
	m, peer, flaky := Serve(t), NewPeer(t, echoBody), NewPeer(t, Reply(400, `{}`), OK)
	spec := fmt.Sprintf(`steps:
- {id: child, type: subworkflow, next: each, subworkflow: {inline: {steps: [{id: pay, type: http, http: {method: POST, url: %[1]q, body: {sum: 5}}}]}}}
- {id: each, type: http, foreach: [1, 2], http: {method: POST, url: %[1]q, body: {n: "{{ item }}"}}, next: last}
- {id: last, type: http, http: {method: POST, url: %[2]q}}`, peer.URL, flaky.URL)
	failed := m.RunToFailure(m.Apply(named("kept", spec)), `{}`, "400")
	retry := m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+failed.ID+"/retry", "").ID, run.Completed)
	Must[any](m.Client, "POST", "/runs/"+retry.ID+"/case", "")
	for _, c := range []change{{"", "", "passed"}, {"sum: 5", "sum: 6", `"child/pay"`}, {"{{ item }}", "{{ 1 }}", `"each" differs in call 2`}} {
		m.Apply(named("kept", strings.Replace(spec, c.from, c.to, 1)))
		expectVerdicts(t, evaluated(m.Client, "kept-cases", 0), c.want)
	}
}

func TestARunThatCannotBeHeldOrReplayedIsNoCase(t *testing.T) {
	t.Parallel()
	m, large := Serve(t), NewPeer(t, Reply(200, `"`+strings.Repeat("x", 1<<20)+`"`))
	const each = "steps: [{id: each, type: http, foreach: '{{ range(%d) }}', http: {url: %q}}]\nresult: done"
	for spec, words := range map[string]string{
		fmt.Sprintf(each, 17, large.URL): `\"each\" are too large to hold`,
		fmt.Sprintf(each, 3, large.URL):  "limit of 2 MiB",
		fmt.Sprintf(`steps: [{id: began, type: transform, transform: {value: "{{ now }}"}, next: rest}, {id: rest, type: delay, delay: {seconds: 1}, next: late},
  {id: late, type: http, if: now != steps.began.output, http: {url: %q}}]`, NewPeer(t).URL): "goes another way",
	} {
		m.Refused(409, "POST", "/runs/"+m.WaitForRun(m.StartRun(m.Apply(spec), `{}`), run.Completed).ID+"/case", "", words)
	}
}

func TestCasesFollowARenamedStep(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, echoBody)
	editor := invited(m, m.Client, "editor@example.com", "editor")
	file := func(pay, each, tell string) string {
		return named("order", fmt.Sprintf(`steps:
- {id: %[2]s, type: http, http: {method: POST, url: %[1]q, body: {sum: 5}}, next: %[3]s}
- {id: %[3]s, type: subworkflow, foreach: [1], subworkflow: {inline: {steps: [{id: %[4]s, type: http, http: {method: PUT, url: %[1]q}}]}}}
result: "{{ steps.%[2]s.output.body.sum }}"`, peer.URL, pay, each, tell))
	}
	saveAsCase(m, m.Apply(file("pay", "each", "tell")))
	Must[any](m.Client, "PUT", "/workflows/order/environments/prod/gate", `{"evaluation": "order-cases"}`)
	editor.Apply(file("charge", "each", "notify"))
	editor.Apply(file("each", "charge", "notify"))
	_, saved := m.Call("GET", "/catalog/Evaluation/order-cases", "")
	Contains(t, saved, `"charge/notify"`, `steps.each.status`)
	Must[any](editor.Client, "POST", "/runs/"+m.Runs("order")[0].ID+"/case", `{"name": "of the first version"}`)
	for version := 1; version <= 3; version++ {
		expectVerdicts(t, evaluated(editor.Client, "order-cases", version), "passed", "passed")
	}

	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	Must[any](editor.Client, "POST", "/runs/"+m.Runs("order")[0].ID+"/case", `{"name": "unreviewed"}`)
	editor.Apply(file("send", "charge", "notify"))
	judge(m, "AgenticWorkflow", "order", 4, true)
	expectVerdicts(t, evaluated(editor.Client, "order-cases", 4), "passed", "passed")
	waiting := Must[api.List[api.Submission]](m.Client, "GET", "/reviews", "").Items
	Contains(t, waiting[0].CreatedBy, "editor@example.com")
	judge(m, "Evaluation", "order-cases", waiting[0].Number, true)
	expectVerdicts(t, evaluated(editor.Client, "order-cases", 4), "passed", "passed", "passed")
}

func TestCasesFollowARenamedStepOfACalledWorkflow(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const child = "steps: [{id: %s, type: http, http: {method: POST, url: 'http://127.0.0.1:1/never'}}]"
	m.Apply(named("notify", fmt.Sprintf(child, "send")))
	m.Apply(named("order", "steps: [{id: tell, type: subworkflow, subworkflow: {workflow: notify}}]"))
	m.Apply(evaluation("cases", "order", "cases: [{name: a, mocks: {tell/send: {output: 7}}, expect: steps.tell.output.outputs.send == 7}]"))
	m.Apply(named("notify", fmt.Sprintf(child, "post")))
	expectVerdicts(t, evaluated(m.Client, "cases", 0), "passed")
}

func TestACaseOfAFailedRunComparesWhatItSent(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK)
	tell := fmt.Sprintf("id: tell, type: http, http: {method: POST, url: %q, body: {sum: 5}}", peer.URL)
	for name, spec := range map[string]string{
		"cleanup": "steps: [{id: bad, type: transform, transform: {value: '{{ 1 / 0 }}'}}, {needs: [bad], runWhen: always, " + tell + "}]",
		"ending":  "steps: [{" + tell + "}]\nresult: '{{ 1 / 0 }}'",
	} {
		Must[any](m.Client, "POST", "/runs/"+m.RunToFailure(m.Apply(named(name, spec)), `{}`).ID+"/case", "")
		expectVerdicts(t, evaluated(m.Client, name+"-cases", 0), "passed")
		m.Apply(named(name, strings.Replace(spec, "sum: 5", "sum: 6", 1)))
		expectVerdicts(t, evaluated(m.Client, name+"-cases", 0), `body of the step "tell"`)
	}
}

func TestASavedCaseRoutesByItsRepeatedApprovals(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK)
	spec := fmt.Sprintf(`steps:
- {id: ask, type: approval, foreach: [1, 2], approval: {message: "Pay {{ item }}?"}, ifTrue: pay, ifFalse: tell}
- {id: pay, type: http, http: {method: POST, url: %[1]q}}
- {id: tell, type: http, http: {method: PUT, url: %[1]q}}`, peer.URL)
	m.Apply(named("batch", spec))
	for _, second := range []bool{true, false} {
		id := m.StartRun("batch", `{}`)
		open := m.WaitForApprovals(id, 2)
		m.Decide(open[0], true, "")
		m.Decide(open[1], second, "")
		Must[any](m.Client, "POST", "/runs/"+m.WaitForRun(id, run.Completed).ID+"/case", fmt.Sprintf(`{"name": "%t"}`, second))
	}
	expectVerdicts(t, evaluated(m.Client, "batch-cases", 0), "passed", "passed")
	m.Apply(named("batch", strings.Replace(spec, "{{ item }}", "{{ item / 100 }}", 1)))
	expectVerdicts(t, evaluated(m.Client, "batch-cases", 0), `message of the step "ask"`, `message of the step "ask"`)
}

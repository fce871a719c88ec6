package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// change replaces a text in a workflow's spec. Its verdict is as expectVerdicts takes it.
type change struct{ from, to, verdict string }

// noChange leaves the spec as it was when its case was saved.
var noChange = change{verdict: "passed"}

// expectChangeJudged saves a changed spec, checks the verdict of the workflow's one saved case, and returns the result.
func expectChangeJudged(c Client, workflow, spec string, ch change) api.Result {
	c.T.Helper()
	Contains(c.T, spec, ch.from)
	c.Apply(WorkflowYAML(workflow, strings.Replace(spec, ch.from, ch.to, 1)))
	result := c.Evaluate(workflow+"-cases", 0)
	expectVerdicts(c.T, result, ch.verdict)
	return result
}

func TestASavedCaseComparesAllThatIsSent(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, echoBody)
	model := NewPeer(t, ModelReply("Dear customer"))
	viewer := m.AddMember("viewer@example.com", "viewer").Session
	m.Apply(CredentialYAML("bank", peer.URL, "key-bank-6120") + CredentialYAML("shop", peer.URL, "key-shop-6120"))
	m.Apply(ModelYAML("m", "openai", model.URL))
	m.SetSecret("TEST", "test-key-90114")
	m.SetSecret("FILE", `{"password": "file-key-55310"}`)
	expand := strings.NewReplacer("PEER", peer.URL, "LONG ", strings.Repeat("word ", 400))

	for name, test := range map[string]struct {
		steps   string
		changes []change
	}{
		"request": {
			steps: `
- id: pay
  type: http
  http:
    apiCredential: bank
    method: POST
    url: "/pay/{{ run.id }}"
    query: {at: "{{ now }}"}
    headers: {X-Key: "{{ secret.TEST }}", X-Team: north}
    body: {amount: "{{ 10 }}", ref: "{{ run.id | truncate(13) }} {{ run.url }}"}`,
			changes: []change{
				{"{{ 10 }}", "{{ 10 * 100 }}", `body of the step "pay" … "amount":1000`},
				{"bank", "shop", `apiCredential … "shop"`},
				{"north", "south", "headers"},
				{"secret.TEST", "secret.LIVE", `secrets … LIVE`},
				{"/pay/", "/refund/", "url"},
				{"{{ now }}", "{{ now | date('YYYY') }}", "query"},
				{"{{ run.url }}", "", "body"},
				{"POST", "PUT", "method"},
				{"POST", "POST\n    expectStatus: [200]", "passed"},
				{"id: pay", "id: pay\n  name: Pay it\n  timeoutSeconds: 9", "passed"},
				{"id: pay", "id: pay\n  loop: {maxRounds: 3}", `loop of the step "pay"`},
				{"id: pay", "id: pay\n  foreach: [1, 2]", "number of calls"},
				{`url }}"}`, "url }}\"}\n  next: more\n- {id: more, type: http, http: {url: PEER}}", `"more" would send something`},
			},
		},
		"placeholder": {
			steps: `
- id: t
  type: transform
  transform: {value: {sum: 5, at: "{{ now }}", id: "{{ run.id }}", pick: "{{ range(999) | random }}"}}
  next: a
- {id: a, type: http, http: {method: POST, url: PEER, body: "{{ steps.t.output }}"}, next: own}
- {id: own, type: condition, condition: {expression: steps.a.output.body.id == run.id}, ifTrue: b}
- {id: b, type: http, http: {url: PEER/b}}`,
			changes: []change{
				{"sum: 5", "sum: 500", `"sum":500`},
				{"{{ steps.t.output }}", "{{ inputs }}", "body"},
				{"/b}", "/c}", `url of the step "b"`},
				{"/b}", "/b, body: text}", `body of the step "b"`},
				{"/b}", "/b, method: GET, headers: {}}", "passed"},
			},
		},
		"secret": {
			steps: `
- {id: a, type: http, http: {method: POST, url: PEER, body: {key: "{{ (secret.FILE | fromjson).password }}", n: 1}}}`,
			changes: []change{{"n: 1", "n: 2", `"key":"[secret:FILE.password]"`}},
		},
		"items": {
			steps: `
- id: each
  type: http
  foreach: "{{ range(150) }}"
  http: {method: POST, url: "PEER/{{ item }}", body: "LONG {{ item }}"}`,
			changes: []change{
				{"POST", "DELETE", `in call 1 of 150 … DELETE`},
				{"range(150)", "range(151)", "number of calls … 151"},
				{`word {{ item }}`, `word {{ item if item < 149 else 0 }}`, "call 150 of 150"},
				{`word {{ item }}`, `word {{ item + 1 }}`, `word 1"`},
			},
		},
		"rounds": {
			steps: `
- id: pages
  type: http
  loop: {until: output.body.page == 3, maxRounds: 5}
  http: {method: POST, url: PEER, body: {page: "{{ (last.body.page or 0) + 1 }}"}}`,
			changes: []change{
				{"last.body.page or 0", "0", "call 2 of 3"},
				{"== 3", "== 2", "number of calls"},
			},
		},
		"children": {
			steps: `
- id: each
  type: subworkflow
  foreach: [1, 2]
  subworkflow:
    inputs: {n: "{{ item }}"}
    inline:
      inputs: [{name: n, type: number}]
      steps:
        - {id: get, type: http, http: {method: PUT, url: PEER, body: {n: "{{ inputs.n }}"}}, next: pay}
        - id: pay
          type: http
          http: {method: POST, url: PEER, body: {sum: "{{ steps.get.output.body.n }}", id: "{{ run.id }}"}}
  next: tell
- {id: tell, type: http, http: {method: POST, url: PEER, body: {child: "{{ steps.each.output[1].runId }}"}}}`,
			changes: []change{
				{"body.n }}", "body.n * 100 }}", `"each/pay" … "sum":100`},
				{"steps.get.output.body.n", "1", `"each/pay" differs in call 2`},
			},
		},
		"prompt": {
			steps: `
- id: write
  type: prompt
  prompt: {system: Be kind., prompt: "Today is {{ now | date('YYYY-MM-DD') }}. Write a greeting."}`,
			changes: []change{
				{"a greeting", "a threat", `prompt of the step "write"`},
				{"kind", "curt", "system"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := m.ForSubtest(t)
			spec := "steps:" + expand.Replace(test.steps)
			c.RunAndSaveCase(c.Apply(WorkflowYAML(name, spec)))
			sent := peer.Count() + model.Count()

			// The evaluation survives an export, and passes as long as nothing changes.
			exported := viewer.Read("/evaluations/" + name + "-cases/export")
			Equal(t, applyFile(c, exported).Version, 1)
			expectChangeJudged(c, name, spec, noChange)

			for _, ch := range test.changes {
				ch.to = expand.Replace(ch.to)
				expectChangeJudged(c, name, spec, ch)
			}
			Equal(t, peer.Count()+model.Count(), sent)
		})
	}
	page := viewer.Read("/evaluations/request-cases")
	Contains(t, page, "What isn't compared", "pay.url", "The run's id", "pay.query.at", "The time", "pay.headers.X-Key")
}

func TestASavedCaseComparesWhatStandsBesideASecret(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(200, `{"t": "canary-t-4410", "u": "canary-u-7302"}`))
	m.SetSecret("A", "canary-a:canary-1958")
	m.SetSecret("B", "canary-b-6623")
	m.SetSecret("FILE", `{"password": "canary-p-8031", "canary-key": 1}`)
	spec := fmt.Sprintf(`
workspace: {}
result: done
steps:
  - {id: login, type: http, http: {url: %[1]q}, sensitive: [body.t, body.u], next: made}
  - {id: made, type: transform, transform: {value: {x: first, y: second}}, sensitive: [x, y], next: pay}
  - id: pay
    type: http
    http:
      method: POST
      url: '{{ "%[1]s/refund/10?key=" ~ secret.B }}'
      body:
        dumped: "{{ {key: secret.A, amount: 11} | dump }}"
        encoded: "{{ {key: secret.A, amount: 12} | urlencode }}"
        joined: "{{ secret.A ~ ':' ~ 13 }}"
        fetched: "{{ {key: steps.login.output.body.t, amount: 14} | dump }}"
        made: "{{ {key: steps.made.output.x, amount: 15} | dump }}"
        member: "{{ {key: (secret.FILE | fromjson).password, amount: 16} | dump }}"
        pair: ["{{ secret.A }}", "{{ secret.B }}"]
    next: split
  - id: split
    type: http
    http: {method: POST, url: %[1]q, body: {part: "{{ secret.A.split(':')[2 - 1].split('-')[1] }}", n: 17}}`, peer.URL)
	m.RunAndSaveCase(m.Apply(WorkflowYAML("keys", spec)))

	for _, ch := range []change{
		noChange,
		{"/refund/10", "/charge/1000", "url"},
		{"body.t, amount", "body.u, amount", "body"},
		{"output.x", "output.y", "body"},
		{`["{{ secret.A }}", "{{ secret.B }}"]`, `["{{ secret.B }}", "{{ secret.A }}"]`, "body"},
		{"amount: 11", "amount: 1000", "1000"},
		{"amount: 12", "amount: 1000", "1000"},
		{"~ 13", "~ 1000", "1000"},
		{"amount: 14", "amount: 1000", "1000"},
		{"amount: 15", "amount: 1000", "1000"},
		{"amount: 16", "amount: 1000", "1000"},
		{"n: 17", "n: 1000", "1000"},
	} {
		result := expectChangeJudged(m.Client, "keys", spec, ch)
		NotContains(t, fmt.Sprint(result), "canary")
	}
	NotContains(t, string(Get[api.Resource](m.Client, "/catalog/Evaluation/keys-cases").Spec), "canary", `"1958"`)

	page := m.AddMember("viewer@example.com", "viewer").Session.Read("/evaluations/keys-cases")
	Contains(t, page, "split.body.part", "whole of a placeholder", "pay.url", "expectStatus", "maximumAttempts", "runner")
}

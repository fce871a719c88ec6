package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"
)

const sessionToken = "session-5be19c40"

func TestASensitiveValueIsStoredNowhereInTheClear(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	login := NewPeer(t, Reply(200, fmt.Sprintf(`{"token": "%s", "link": "/?t=%[1]s", "pin": 731904}`, sessionToken)))
	service := NewPeer(t, Reply(400, sessionToken), Reply(200, `{"echo": "`+sessionToken+`"}`))
	spec := fmt.Sprintf(`
steps:
  - {id: in, type: http, foreach: [1], http: {url: %[1]q}, sensitive: [body.token, body.pin], next: use}
  - id: use
    type: http
    http:
      method: POST
      url: %[2]q
      headers: {A: "{{ steps.in.output.0.body.token | reverse }}"}
      body: "{{ steps.in.output.0.body }}"
    next: later
  - {id: later, type: http, http: {url: %[2]q}}
result: ["{{ steps.in.output.0.body }}", "{{ steps.later.output.body }}"]`, login.URL, service.URL)

	// The retry still sends the real values, and shows none of them.
	failed := m.RunToFailure(m.Apply(spec), `{}`, "[secret]")
	result := m.WaitForResult(m.Retry(failed.ID))
	Equal(t, result, `[{"token":"[secret]","link":"/?t=[secret]","pin":"[secret]"},{"echo":"[secret]"}]`)
	service.Skip(1)
	sent := service.Next()
	Equal(t, sent.Header.Get("A"), "04c91eb5-noisses")
	Contains(t, sent.Text, `"token":"`+sessionToken, `"pin":731904`)

	for _, path := range []string{"", "/steps/1", "/steps/1?index=0"} {
		NotContains(t, m.GetText("/runs/"+failed.ID+path), "sealed")
	}
	for _, table := range []string{"runs", "visits", "attempts", "parts", "items"} {
		Equal(t, m.Count("SELECT count(*) FROM "+table+" r WHERE r::text ~ '5be19c40|04c91eb5|: ?731904'"), 0)
	}

	inTheResult := strings.Replace(spec, `["{{ steps.in.output.0.body }}"`, `["{{ steps.in.output.0.body.token }}"`, 1)
	m.ApplyRefused(inTheResult, "is sensitive")
	m.ApplyRefused(strings.Replace(spec, "[body.token", "[token", 1), "nothing would be hidden")
	m.ApplyRefused(oneStepSpec("type: prompt, prompt: {prompt: p}, sensitive: a"), "can't keep")
}

func TestASensitiveObjectSparesShortValuesAndSurvivesAnEdit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	token := strings.Repeat("0123456789abcdef", 150)
	login := NewPeer(t, Reply(500, `{"token": "`+token+`"}`), Reply(200, `{"token": "`+token+`", "user": 1}`))
	service := NewPeer(t, Reply(400, "{}"), Reply(200, `{"count": 1}`))
	const file = `
kind: AgenticWorkflow
metadata: {name: w}
spec:
  steps:
    - {id: in, type: http, http: {url: %q}, retry: {initialIntervalSeconds: 0}, sensitive: [%s], next: use}
    - {id: use, type: http, http: {url: %q, headers: {A: "{{ steps.in.output.body.token }}"}}}
  result: "{{ steps.use.output.body }}"`
	m.Applyf(file, login.URL, "body", service.URL)
	failed := m.RunToFailure("w", `{}`)

	m.Applyf(file, login.URL, "", service.URL)
	Equal(t, m.WaitForResult(m.Retry(failed.ID)), `{"count":1}`)
	for range 2 {
		Equal(t, service.Next().Header.Get("A"), token)
	}

	// This command prints a long value that ends like the token, and fails.
	command := m.Apply(WorkspaceSpec("", "sensitive: stdout, "+CommandStep("printf %0900x 81985529216486895; exit 3")))
	m.RunToFailure(command, `{}`, "[secret]")
	Equal(t, m.Count("SELECT count(*) FROM attempts a WHERE a::text LIKE '%123456789abcdef%'"), 0)
}

func TestASensitivePathCoversRepliesOfAnotherShape(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `
steps:
  - {id: in, type: http, http: {url: %q}, sensitive: [body.token, "body.keys[0]"], next: copy}
  - {id: copy, type: transform, transform: {value: "{{ steps.in.output.body }}"}, next: use}
  - id: use
    type: http
    http: {method: POST, url: %q, body: ["{{ steps.in.output.body }}", "{{ steps.copy.output }}"]}
result: "{{ steps.copy.output }}"`
	for _, test := range []struct{ reply, wantCopy string }{
		{"token=" + sessionToken + "&x=1", `"[secret]"`},
		{`[{"token": "` + sessionToken + `"}]`, `"[secret]"`},
		{`{"keys": ["` + sessionToken + `"], "n": 2}`, `{"keys":["[secret]"],"n":2}`},
	} {
		login := NewPeer(t, Reply(200, test.reply))
		service := NewPeer(t)
		r := m.RunToCompletion(m.Applyf(spec, login.URL, service.URL), `{}`)
		Equal(t, string(r.Result), test.wantCopy)
		Contains(t, service.Next().Text, sessionToken, test.wantCopy)
		Contains(t, m.GetText("/runs/"+r.ID+"/steps/3"), "not the value behind it")
	}
}

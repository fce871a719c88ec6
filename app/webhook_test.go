package app_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	. "millrace/app/apptest"
	"millrace/app/run"
)

const hooked = "triggers: {webhook: {enabled: true}}\ninputs: [{name: n, type: number, required: true}]\n" + constant

func TestWebhookRefusalsStartNothing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name, unhooked := m.Apply(hooked, "1"), m.Apply(constant, "1")
	refused := func(want int, word, workflow, secret, body string, headers ...string) {
		t.Helper()
		status, text := m.Deliver(workflow, secret, body, headers...)
		Equal(t, status, want)
		Contains(t, text, word)
	}
	const body = `{"n": 1}`
	refused(409, "no webhook secret", name, "", body)
	refused(409, "triggers.webhook.enabled", unhooked, m.Secret(unhooked), body)
	old, secret := m.Secret(name), m.Secret(name)
	refused(404, "absent", "absent", secret, body)
	refused(401, "current secret", name, old, body)
	refused(401, "current secret", name, old, "{not even JSON")
	refused(401, "not signed", name, secret, body, "X-Hub-Signature-256", "")
	refused(401, "doesn't match", name, secret, body, "X-Hub-Signature-256", "sha256=")
	refused(400, "not valid JSON", name, secret, "{")
	refused(400, "JSON object", name, secret, "[1]")
	refused(400, "inputs.n", name, secret, `{"n": "one"}`)
	refused(413, "25 MB", name, secret, strings.Repeat(" ", 25<<20+1))
	refused(200, name, name, secret, `{"zen": "ok"}`, "X-GitHub-Event", "ping")

	Must[api.Resource](m.Client, "PUT", "/workflows/"+name+"/disable", "")
	refused(409, "disabled", name, secret, body)
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items), 0)
}

func TestADeliveryStartsOneRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(hooked, "1")
	secret := m.Secret(name)
	m.Apply("%s", named(name, fmt.Sprintf(hooked, "2"))) // A new version keeps the secret.

	const body = "{\r\n \"n\": \"8202522731445525542\", \"extra\": true}\r\n"
	_, first := m.Deliver(name, secret, body, "X-GitHub-Delivery", "d-1")
	_, repeat := m.Deliver(name, secret, body, "X-GitHub-Delivery", "d-1")
	_, another := m.Deliver(name, secret, body)
	Equal(t, [2]bool{first == repeat, first == another}, [2]bool{true, false})
	r := m.Finish(first, run.Completed)
	Equal(t, r.Trigger+string(r.Inputs)+string(r.Result), `webhook{"n":8202522731445525542}2`)
}

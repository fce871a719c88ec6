package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

const canary = "canary-7d20e1f4b9"

// readBack is a step that names no secret, and gets the canary in its reply.
func readBack(t *testing.T) string {
	return fmt.Sprintf("id: read, type: http, http: {url: %q}", NewPeer(t, Reply(200, `{"stored": "`+canary+`"}`)).URL)
}

func sendSecret(t *testing.T, expression string) string {
	return fmt.Sprintf(`id: send, type: http, http: {method: POST, url: %q, body: "{{ %s }}"}`, NewPeer(t).URL, expression)
}

// storedCanaries counts the rows of runs' data that hold the canary.
func storedCanaries(m *Server) int {
	return Count(m.T, dbtest.Connect(m.T, m.Settings.DatabaseURL), `
		SELECT count(*) FROM (SELECT v::text FROM visits v UNION ALL SELECT a::text FROM attempts a UNION ALL SELECT p::text FROM parts p
			UNION ALL SELECT e::text FROM entries e UNION ALL SELECT r::text FROM runs r) stored (text) WHERE text LIKE '%`+canary+`%'`)
}

func TestEveryStepMasksWhatAnyStepOfTheRunHasUsed(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply("The key is "+canary))
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+canary+`"}`)
	Must[any](m.Client, "PUT", "/secrets/SHOUTED", `{"value": "`+strings.ToUpper(canary)+`"}`)
	file, _ := json.Marshal(map[string]string{"value": `{"accounts": [{"user": "x", "password": "` + canary + `"}]}`})
	Must[any](m.Client, "PUT", "/secrets/FILE", string(file))
	m.Applyf("%s%s", CredentialYAML("shop", NewPeer(t).URL, canary), ModelYAML("small", "openai", model.URL))
	send, read := sendSecret(t, "secret.KEY"), readBack(t)
	sender, reader := m.Applyf("steps: [{%s}]", send), m.Applyf("steps: [{%s}]", read)
	child := func(id, workflow string) string {
		return fmt.Sprintf("id: %s, type: subworkflow, subworkflow: {workflow: %s}", id, workflow)
	}

	for name, steps := range map[string][2]string{
		"a later step":           {send, read},
		"an earlier step":        {read, send},
		"a credential":           {"id: send, type: http, http: {apiCredential: shop, url: /}", read},
		"a text in a JSON file":  {sendSecret(t, "secret.FILE"), read},
		"a computed value":       {sendSecret(t, "secret.SHOUTED | lower"), read},
		"a child":                {send, child("read", reader)},
		"an earlier child":       {child("read", reader), send},
		"a parent":               {child("send", sender), read},
		"another child":          {child("send", sender), child("read", reader)},
		"a model":                {send, "id: read, type: prompt, prompt: {prompt: Go.}"},
		"a command":              {send, "id: read, " + sh("echo canary-7d20''e1f4b9")},
		"the error of a refusal": {send, fmt.Sprintf("id: read, continueOnError: true, type: http, http: {url: %q}", NewPeer(t, Reply(400, canary)).URL)},
	} {
		first, _, _ := strings.Cut(strings.TrimPrefix(steps[0], "id: "), ",")
		r := m.WaitForRun(m.StartRun(m.Applyf("workspace: {}\nsteps: [{%s}, {%s, needs: [%s]}]", steps[0], steps[1], first), `{}`), run.Completed)
		if !strings.Contains(string(r.Outputs), "[secret]") || storedCanaries(m) > 0 {
			t.Fatalf("%s shows the secret: %s", name, r.Outputs)
		}
	}
	Equal(t, Count(t, dbtest.Connect(t, m.Settings.DatabaseURL), "SELECT count(*) FROM run_secrets"), 0)
}

func TestASecretThatWasReplacedIsStillMaskedInARetry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+canary+`"}`)
	flaky := NewPeer(t, Reply(503, `{}`), Reply(200, `"`+canary+`"`))
	r := m.RunToFailure(m.Applyf(once+"steps: [{%s, next: read}, {id: read, type: http, http: {url: %q}}]", sendSecret(t, "secret.KEY"), flaky.URL), `{}`)
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "another-value"}`)
	Contains(t, string(retry(m, r.ID, run.Completed).Result), `"body":"[secret]"`)
	Equal(t, storedCanaries(m), 0)
}

func TestAnErrorWorkflowMasksTheSecretsOfTheFailedRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+canary+`"}`)
	handler := m.Applyf("steps: [{%s}]", readBack(t))
	const failing = `{id: fail, type: transform, transform: {value: "{{ 1 / 0 }}"}}`
	m.RunToFailure(m.Applyf("settings: {errorWorkflow: %s}\nsteps: [{%s, next: fail}, %s]", handler, sendSecret(t, "secret.KEY"), failing), `{}`)
	Until(t, "the error workflow", func() bool { return len(m.Runs(handler)) == 1 })
	Contains(t, string(m.WaitForRun(m.Runs(handler)[0].ID, run.Completed).Result), `{"stored":"[secret]"}`)
}

func TestAMaskIsNeverWrittenInPlaceOfAValue(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+canary+`"}`)
	writing := func(body string) string {
		return m.Applyf(`steps: [{%s, next: read}, {%s, next: put}, {id: put, type: http, http: {method: PUT, url: %q, body: %q}}]`,
			sendSecret(t, "secret.KEY"), readBack(t), peer.URL, body)
	}
	m.RunToFailure(writing("{{ steps.read.output.body }}"), `{}`, "http.body", "in place of a value", "nothing was sent")
	m.RunToFailure(writing("{{ steps.read.output.body | dump }}"), `{}`, "in place of a value")
	m.RunForResult(writing("It said {{ steps.read.output.body.stored }}."), `{}`)
	Equal(t, fmt.Sprint(peer.Count(), " ", peer.Next().Text), "1 It said [secret].")
}

func TestAVeryShortSecretIsMaskedOnlyInItsOwnStep(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	Must[any](m.Client, "PUT", "/secrets/FLAG", `{"value": "1"}`)
	name := m.Applyf("steps: [{%s, next: read}, {id: read, type: http, http: {url: %q}}]", sendSecret(t, "secret.FLAG"), NewPeer(t, Reply(200, `[1]`)).URL)
	Contains(t, m.RunForResult(name, `{}`), `"body":[1]`)
}

func TestPushRefusesAFileThatHoldsASecret(t *testing.T) {
	t.Parallel()
	m, origin := Serve(t), NewGitServer(t, "echo '*.env' > .gitignore; git add -A; git commit -qm One; echo x > f")
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+canary+`"}`)
	m.Apply(CredentialYAML("git", origin.URL, GitToken))
	pushing := func(script string) string {
		return m.Apply(inOrder("", clone(""), sh(script), sh("true"), push("out")))
	}
	for script, file := range map[string]string{
		"echo fine > a; echo key={{ secret.KEY }} >> f":                 `"f"`,
		"printf %s {{ secret.KEY }} | base64 > 'b c'":                   `"b c"`,
		"head -c 3000000 /dev/zero > big; echo {{ secret.KEY }} >> big": `"big"`,
		"echo '++ ' {{ secret.KEY }} > plus":                            `"plus"`,
		"echo {{ secret.KEY }} | sed 's/./&\\x00/g' > wide":             `"wide"`,
		"touch {{ secret.KEY }}; echo x > {{ secret.KEY }}":             `"[secret]"`,
	} {
		m.RunToFailure(pushing(script), `{}`, "nothing was pushed", file, "holds a secret")
	}
	Equal(t, origin.Sh("git branch --list out"), "")
	Contains(t, m.RunForResult(pushing("echo {{ secret.KEY }} > local.env; echo y > f"), `{}`), `"files":["f"]`)
}

func TestAViewerSeesNoCallbackAddress(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	id := m.StartRun(m.Applyf(`
steps:
  - {id: keep, type: transform, transform: {value: "{{ run.callbacks.hear.split('/') | last }}"}, next: tell}
  - {id: tell, type: http, http: {method: POST, url: %q, query: {to: "{{ run.callbacks.hear }}"}, body: "{{ steps.keep.output }}"}, next: hear}
  - {id: hear, type: wait}`, peer.URL), `{}`)
	token := peer.Next().Text
	Until(t, "the wait", func() bool { return m.GetRun(id).Status == run.Waiting })
	for role, sees := range map[string]bool{"viewer": false, "operator": true} {
		reader := m.Client
		reader.Token = Must[api.APIToken](m.Client, "POST", "/tokens", fmt.Sprintf(`{"name": %q, "role": %[1]q}`, role)).Secret
		for _, path := range []string{"", "/steps/1", "/steps/2"} {
			status, text := reader.Call("GET", "/runs/"+id+path, "")
			Equal(t, fmt.Sprint(role, path, status, strings.Contains(text, token)), fmt.Sprint(role, path, 200, sees))
		}
	}
}

func TestARunningRequestIsShownMasked(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	m, peer := Serve(t), NewPeer(t, held)
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "`+canary+`"}`)
	id := m.StartRun(m.Applyf(`steps: [{id: a, type: http, http: {method: POST, url: "%s/pay", body: {key: "{{ secret.KEY }}"}}}]`, peer.URL), `{}`)
	sending := func() string { return string(Must[api.Work](m.Client, "GET", "/runs/"+id+"/steps/1", "").Sending) }
	Until(t, "the request to be shown", func() bool { return sending() != "" })
	Contains(t, sending(), `"method":"POST"`, "/pay", `{"key":"[secret]"}`)
	release()
	m.WaitForRun(id, run.Completed)
	Equal(t, sending(), "")
}

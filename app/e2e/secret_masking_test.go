package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// canary is the value of a secret that the tests look for where it must not be.
const canary = "canary-7d20e1f4b9"

// readCanaryStep names no secret, but gets the canary in its reply.
func readCanaryStep(t *testing.T) string {
	return fmt.Sprintf("type: http, http: {url: %q}", NewPeer(t, Reply(200, `{"stored": "`+canary+`"}`)).URL)
}

// sendStep posts the value of an expression to a peer of its own.
func sendStep(t *testing.T, expression string) string {
	return fmt.Sprintf(`type: http, http: {method: POST, url: %q, body: "{{ %s }}"}`, NewPeer(t).URL, expression)
}

// storedCanaries counts the rows of runs' data that hold the canary.
func storedCanaries(m *Server) int {
	m.T.Helper()
	count := 0
	for _, table := range []string{"runs", "visits", "attempts", "parts", "entries"} {
		count += m.Count("SELECT count(*) FROM "+table+" r WHERE strpos(r::text, $1) > 0", canary)
	}
	return count
}

func TestEveryStepMasksWhatAnyStepOfTheRunHasUsed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("KEY", canary)
	m.SetSecret("SHOUTED", strings.ToUpper(canary))
	m.SetSecret("FILE", `{"accounts": [{"user": "x", "password": "`+canary+`"}]}`)
	m.Apply(CredentialYAML("shop", NewPeer(t).URL, canary))
	m.Apply(ModelYAML("small", "openai", NewPeer(t, ModelReply("The key is "+canary)).URL))
	send := sendStep(t, "secret.KEY")
	read := readCanaryStep(t)
	sendInAChild := childStep(m.Apply(oneStepSpec(send)))
	readInAChild := childStep(m.Apply(oneStepSpec(read)))
	readAnError := fmt.Sprintf("continueOnError: true, type: http, http: {url: %q}", NewPeer(t, Reply(400, canary)).URL)

	for _, test := range []struct{ name, first, second string }{
		{"a later step", send, read},
		{"an earlier step", read, send},
		{"a credential", "type: http, http: {apiCredential: shop, url: /}", read},
		{"a text in a JSON file", sendStep(t, "secret.FILE"), read},
		{"a computed value", sendStep(t, "secret.SHOUTED | lower"), read},
		{"a child", send, readInAChild},
		{"an earlier child", readInAChild, send},
		{"a parent", sendInAChild, read},
		{"another child", sendInAChild, readInAChild},
		{"a model", send, "type: prompt, prompt: {prompt: Go.}"},
		{"a command", send, CommandStep("echo canary-7d20''e1f4b9")},
		{"the error of a refusal", send, readAnError},
	} {
		name := m.Applyf("workspace: {}\nsteps: [{id: first, %s}, {id: second, needs: [first], %s}]", test.first, test.second)
		r := m.RunToCompletion(name, `{}`)
		if !strings.Contains(string(r.Outputs), "[secret]") || storedCanaries(m) > 0 {
			t.Fatalf("%s shows the secret: %s", test.name, r.Outputs)
		}
	}
	Equal(t, m.Count("SELECT count(*) FROM run_secrets"), 0)
}

// sendThenGetSpec takes a step that sends a secret, and the address that the next step reads.
const sendThenGetSpec = `
steps:
  - {id: send, %s, next: read}
  - {id: read, type: http, http: {url: %q}}`

func TestASecretThatWasReplacedIsStillMaskedInARetry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("KEY", canary)
	flaky := NewPeer(t, Reply(503, `{}`), Reply(200, strconv.Quote(canary)))
	r := m.RunToFailure(m.Applyf(noRetrySettings+sendThenGetSpec, sendStep(t, "secret.KEY"), flaky.URL), `{}`)

	m.SetSecret("KEY", "another-value")
	Contains(t, m.WaitForResult(m.Retry(r.ID)), `"body":"[secret]"`)
	Equal(t, storedCanaries(m), 0)
}

func TestAVeryShortSecretIsMaskedOnlyInItsOwnStep(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("FLAG", "1")
	name := m.Applyf(sendThenGetSpec, sendStep(t, "secret.FLAG"), NewPeer(t, Reply(200, `[1]`)).URL)
	Contains(t, m.RunForResult(name, `{}`), `"body":[1]`)
}

func TestAnErrorWorkflowMasksTheSecretsOfTheFailedRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("KEY", canary)
	handler := m.Apply(oneStepSpec(readCanaryStep(t)))
	name := m.Applyf(`
settings: {errorWorkflow: %s}
steps:
  - {id: send, %s, next: fail}
  - {id: fail, %s}`, handler, sendStep(t, "secret.KEY"), failStep)

	m.RunToFailure(name, `{}`)
	Until(t, "the error workflow", func() bool { return len(m.Runs(handler)) == 1 })
	Contains(t, m.WaitForResult(m.Runs(handler)[0].ID), `{"stored":"[secret]"}`)
}

func TestAMaskIsNeverSentInPlaceOfAValue(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	m.SetSecret("KEY", canary)
	writing := func(body string) string {
		return m.Applyf(`
steps:
  - {id: send, %s, next: read}
  - {id: read, %s, next: put}
  - {id: put, type: http, http: {method: PUT, url: %q, body: %q}}`, sendStep(t, "secret.KEY"), readCanaryStep(t), peer.URL, body)
	}
	m.RunToFailure(writing("{{ steps.read.output.body }}"), `{}`, "http.body", "in place of a value", "nothing was sent")
	m.RunToFailure(writing("{{ steps.read.output.body | dump }}"), `{}`, "in place of a value")

	m.RunToCompletion(writing("It said {{ steps.read.output.body.stored }}."), `{}`)
	Equal(t, peer.Count(), 1)
	Equal(t, peer.Next().Text, "It said [secret].")
}

func TestARunningRequestIsShownMasked(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	m.SetSecret("KEY", canary)
	name := m.Apply(HTTPSpec(`method: POST, url: "` + peer.URL + `/pay", body: {key: "{{ secret.KEY }}"}`))
	id := m.StartRun(name, `{}`)
	sending := func() string { return string(firstVisit(m, id).Sending) }

	Until(t, "the request to be shown", func() bool { return sending() != "" })
	Contains(t, sending(), `"method":"POST"`, "/pay", `{"key":"[secret]"}`)
	release()
	m.WaitForRun(id, run.Completed)
	Equal(t, sending(), "")
}

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const greetingSpec = `
inputs: [{name: who, required: true}, {name: times, type: number, default: 1}]
start: greet
steps:
  - id: greet
    name: Greet
    type: transform
    transform: {value: {to: "{{ inputs.who }}", times: "{{ inputs.times }}"}}`

// misspeltSpec has an unknown field on its fifth line.
const misspeltSpec = `start: a
steps:
  - id: a
    type: delay
    delay: {second: 1}
`

// askingSpec asks a question that ends in the escape sequence which clears a terminal.
const askingSpec = `
start: ask
steps:
  - {id: ask, type: approval, approval: {message: "Ship it?\e[2J"}, ifTrue: ship}
  - {id: ship, type: transform, transform: {value: "shipped: {{ steps.ask.output.note }}"}}`

func TestValidate(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_DATABASE_URL=postgres://unused")
	sh.write("good.yaml", greetingSpec)
	sh.write("bad.yaml", misspeltSpec)

	out, _ := sh.run(0, "validate", "good.yaml")
	Equal(t, out, "good.yaml: AgenticWorkflow good is valid\n")
	out, _ = sh.run(exitInvalid, "validate", "good.yaml", "bad.yaml")
	Equal(t, out, "bad.yaml:5: steps.0.delay.second: unknown field \"second\"; did you mean \"seconds\"?\n")

	_, stderr := sh.run(exitInvalid, "validate", "absent.yaml")
	Contains(t, stderr, "absent.yaml: no such file")
	_, stderr = sh.run(exitInvalid, "valdate")
	Contains(t, stderr, `did you mean "validate"`)
	out, _ = sh.run(0, "version")
	Contains(t, out, "millrace ")
}

func TestCommandsThatTalkToAServer(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL+"/", "MILLRACE_TOKEN="+Token)
	sh.write("greeting.yaml", greetingSpec)
	sh.write("bad.yaml", misspeltSpec)

	_, stderr := sh.run(exitInvalid, "apply", "greeting.yaml", "./bad.yaml")
	Contains(t, stderr, "Nothing was saved", "./bad.yaml:5: steps.0.delay.second")
	out, _ := sh.run(0, "apply", "greeting.yaml")
	Equal(t, out, "AgenticWorkflow greeting is at version 1\n")

	out, _ = sh.run(0, "start", "greeting", "-i", "who=you", "--wait")
	Contains(t, out, `"to": "you"`)
	out, _ = sh.run(0, "start", "greeting", "-i", "who=me")
	id := strings.TrimSpace(out)
	m.WaitForRun(id, run.Completed)
	out, _ = sh.run(0, "runs", "--workflow", "greeting", "--status", "completed")
	Equal(t, strings.Count(out, "greeting"), 2)
	out, _ = sh.run(0, "runs", id)
	Contains(t, out, "greet ", `"to": "me"`)

	_, stderr = sh.run(exitInvalid, "start", "greeting")
	Contains(t, stderr, "inputs.who")
	_, stderr = sh.run(exitFailed, "runs", "--token", "wrong")
	Contains(t, stderr, "token is missing, wrong")
	m.App.Close()
	_, stderr = sh.run(exitFailed, "runs")
	Contains(t, stderr, "millrace serve", "MILLRACE_URL")
}

func TestApplySaysThatProdHoldsAnotherVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL, "MILLRACE_TOKEN="+Token)
	sh.write("order.yaml", greetingSpec)
	sh.run(0, "apply", "order.yaml")
	m.Put("/workflows/order/environments/prod", `{"version": 1}`)
	sh.write("order.yaml", askingSpec)
	out, stderr := sh.run(0, "apply", "order.yaml")
	Equal(t, out, "AgenticWorkflow order is at version 2, and version 1 is the one in prod\n")
	Equal(t, stderr, "warning: version 2 of \"order\" won't run until it is promoted, because prod holds version 1\n")
}

func TestExport(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL, "MILLRACE_TOKEN="+Token)
	sh.write("ask.yaml", askingSpec)
	sh.write("sum.yaml", `
inputs: {n: 2}
tasks:
  twice: {uses: transform, value: "{{ inputs.n * 2 }}"}
  more: {uses: transform, value: "{{ tasks.twice.output + 1 }}"}`)
	sh.run(0, "apply", "ask.yaml", "sum.yaml")

	// Each export can be applied again, and gives the same result.
	wantByFormat := map[string]string{
		"":         `"depends_on"`,
		"goagents": `"depends_on"`,
		"native":   `"kind": "AgenticWorkflow"`,
		"tasks":    "uses: transform",
	}
	for format, want := range wantByFormat {
		file, _ := sh.run(0, "export", "sum", "--format="+format)
		Contains(t, file, want)
		sh.write("exported", file)
		sh.run(0, "apply", "exported")
		out, _ := sh.run(0, "start", "sum", "--wait")
		Equal(t, out, "5\n")
	}

	// What goagents can't express is exported as native, unless goagents was asked for.
	out, _ := sh.run(0, "export", "ask")
	Contains(t, out, `"ifTrue": "ship"`)
	out, stderr := sh.run(exitInvalid, "export", "ask", "--format", "goagents")
	Equal(t, out, "")
	Contains(t, stderr, "steps.ask.ifTrue", "Export it as native")
	_, stderr = sh.run(exitFailed, "export", "absent")
	Contains(t, stderr, `"absent"`)
}

func TestSchema(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for flag, want := range map[string]string{"": "ifTrue", "--format=goagents": "depends_on", "--format=tasks": "else_of"} {
		out, _ := sh.run(0, strings.Fields("schema "+flag)...)
		Equal(t, json.Valid([]byte(out)), true)
		Contains(t, out, `"$schema"`, `"`+want+`"`)
	}
	_, stderr := sh.run(exitInvalid, "schema", "--format=xml")
	Contains(t, stderr, "goagents")
}

func TestAnInterruptedStartBlamesNothingElse(t *testing.T) {
	t.Parallel()
	silentDatabase, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer silentDatabase.Close()
	var stderr strings.Builder
	cmd := newShell(t, "MILLRACE_DATABASE_URL=postgres://nobody@"+silentDatabase.Addr().String()).command("serve")
	cmd.Stderr = &stderr
	NoError(t, cmd.Start())

	// Once the server has connected, it is waiting for an answer that never comes.
	conn, err := silentDatabase.Accept()
	NoError(t, err)
	defer conn.Close()
	NoError(t, cmd.Process.Signal(os.Interrupt))
	Equal(t, fmt.Sprint(cmd.Wait()), "exit status 1")
	Equal(t, stderr.String(), "millrace: interrupted\n")
}

func TestABadSettingExitsAsInvalid(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		"MILLRACE_ADDR=localhost",
		"MILLRACE_ADDR=127.0.0.1:99999",
		"MILLRACE_URL=flows.example.com",
		"MILLRACE_TRUSTED_PROXIES=10.0.0/8",
		"MILLRACE_ALLOW_HOSTS=10.0.0.0/99",
		"MILLRACE_DATABASE_URL=postgres://a b",
	} {
		name, _, _ := strings.Cut(setting, "=")
		_, refusal := newShell(t, setting).run(exitInvalid, "serve")
		Contains(t, refusal, name)
	}
	_, refusal := newShell(t, "MILLRACE_URL=flows.example.com").run(exitInvalid, "runs")
	Contains(t, refusal, "MILLRACE_URL")
}

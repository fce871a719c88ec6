package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	. "millrace/app/e2e/apptest"
)

const (
	greeting = `
inputs: [{name: who, required: true}, {name: times, type: number, default: 1}]
start: greet
steps:
  - {id: greet, name: Greet, type: transform, transform: {value: {to: "{{ inputs.who }}", times: "{{ inputs.times }}"}}}`
	broken = "start: a\nsteps:\n  - id: a\n    type: delay\n    delay: {second: 1}\n"
	asking = `
start: ask
steps:
  - {id: ask, type: approval, approval: {message: "Ship it?\e[2J"}, ifTrue: ship}
  - {id: ship, type: transform, transform: {value: "shipped: {{ steps.ask.output.note }}"}}`
)

func TestValidate(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_DATABASE_URL=postgres://unused")
	sh.write("good.yaml", greeting)
	sh.write("bad.yaml", broken)
	out, _ := sh.run(0, "validate", "good.yaml")
	Equal(t, out, "good.yaml: AgenticWorkflow good is valid\n")
	out, _ = sh.run(exitInvalid, "validate", "good.yaml", "bad.yaml")
	Equal(t, out, "bad.yaml:5: steps.0.delay.second: unknown field \"second\"; did you mean \"seconds\"?\n")
	_, errs := sh.run(exitInvalid, "validate", "absent.yaml")
	Contains(t, errs, "absent.yaml: no such file")
	_, errs = sh.run(exitInvalid, "valdate")
	Contains(t, errs, `did you mean "validate"`)
	out, _ = sh.run(0, "version")
	Contains(t, out, "millrace ")
}

func TestRunWithoutAServer(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	sh := newShell(t, "TMPDIR="+temporary)
	sh.write("good.yaml", greeting)
	sh.write("bad.yaml", broken)
	sh.write("ask.yaml", asking)
	abandoned := filepath.Join(temporary, "millrace-temporary-1")
	if err := errors.Join(os.Mkdir(abandoned, 0o700), os.WriteFile(filepath.Join(abandoned, "postgres.log"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	out, progress := sh.run(0, "run", "good.yaml", "-i", "who=a,b=c", "-i", "times=8202522731445525542", "-i", "tims=2")
	Equal(t, out, "{\n  \"to\": \"a,b=c\",\n  \"times\": 8202522731445525542\n}\n")
	Contains(t, progress, "Greet: completed", `no input "tims"`)

	out, progress = sh.run(exitFailed, "run", "ask.yaml", "--json")
	Contains(t, out, `"status": "failed"`)
	Contains(t, progress, "needs a terminal")
	_, progress = sh.run(exitInvalid, "run", "good.yaml", "-i", "times=few")
	Contains(t, progress, "inputs.who: is required", "inputs.times: must be a number")
	_, progress = sh.run(exitInvalid, "run", "bad.yaml")
	Contains(t, progress, "bad.yaml:5")

	left, _ := os.ReadDir(temporary)
	if _, err := os.Stat(filepath.Join(sh.dir, "data")); err == nil || len(left) > 0 {
		t.Errorf("the data folder was touched (%v), or %v was left", err, left)
	}
}

func TestRunAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		dialogue []string
		code     int
		result   string
	}{
		"approve":   {[]string{"[y/n]", "maybe\n", "y or n:", "Y\n", "(optional):", "looks fine\n"}, 0, "shipped: looks fine\n"},
		"refuse":    {[]string{"[y/n]", "no\n", "(optional):", "\n"}, 0, `"approved": false`},
		"interrupt": {[]string{"[y/n]", "\x03"}, exitFailed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			sh := newShell(t)
			sh.write("ask.yaml", asking)
			var out, screen bytes.Buffer
			cmd := sh.command("run", "ask.yaml")
			cmd.Stdout = &out
			terminal, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			shown := bufio.NewReader(io.TeeReader(terminal, &screen))
			for i := 0; i < len(c.dialogue); i += 2 {
				for !strings.Contains(screen.String(), c.dialogue[i]) {
					if _, err := shown.ReadByte(); err != nil {
						t.Fatalf("no %q in: %s", c.dialogue[i], &screen)
					}
				}
				_, _ = terminal.WriteString(c.dialogue[i+1])
			}
			_, _ = io.Copy(io.Discard, shown)
			_ = cmd.Wait()
			Equal(t, cmd.ProcessState.ExitCode(), c.code)
			Contains(t, out.String(), c.result)
			Contains(t, screen.String(), "Ship it?\uFFFD[2J")
		})
	}
}

func TestCommandsThatTalkToAServer(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL+"/", "MILLRACE_TOKEN="+Token)
	sh.write("greeting.yaml", greeting)
	sh.write("bad.yaml", broken)
	_, errs := sh.run(exitInvalid, "apply", "greeting.yaml", "./bad.yaml")
	Contains(t, errs, "Nothing was saved", "./bad.yaml:5: steps.0.delay.second")
	out, _ := sh.run(0, "apply", "greeting.yaml")
	Equal(t, out, "AgenticWorkflow greeting is at version 1\n")

	out, _ = sh.run(0, "start", "greeting", "-i", "who=you", "--wait")
	Contains(t, out, `"to": "you"`)
	id, _ := sh.run(0, "start", "greeting", "-i", "who=me")
	m.WaitForRun(strings.TrimSpace(id), "completed")
	out, _ = sh.run(0, "runs", "--workflow", "greeting", "--status", "completed")
	Equal(t, strings.Count(out, "greeting"), 2)
	out, _ = sh.run(0, "runs", strings.TrimSpace(id))
	Contains(t, out, "greet ", `"to": "me"`)

	_, errs = sh.run(exitInvalid, "start", "greeting")
	Contains(t, errs, "inputs.who")
	_, errs = sh.run(exitFailed, "runs", "--token", "wrong")
	Contains(t, errs, "token is missing, wrong")
	m.App.Close()
	_, errs = sh.run(exitFailed, "runs")
	Contains(t, errs, "millrace serve", "MILLRACE_URL")
}

func TestApplySaysThatProdHoldsAnotherVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL, "MILLRACE_TOKEN="+Token)
	sh.write("order.yaml", greeting)
	sh.run(0, "apply", "order.yaml")
	Must[any](m.Client, "PUT", "/workflows/order/environments/prod", `{"version": 1}`)
	sh.write("order.yaml", asking)
	out, errs := sh.run(0, "apply", "order.yaml")
	Equal(t, out, "AgenticWorkflow order is at version 2, and version 1 is the one in prod\n")
	Equal(t, errs, "warning: version 2 of \"order\" won't run until it is promoted, because prod holds version 1\n")
}

func TestExport(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	sh := newShell(t, "MILLRACE_URL="+m.URL, "MILLRACE_TOKEN="+Token)
	sh.write("ask.yaml", asking)
	sh.write("sum.yaml", "inputs: {n: 2}\ntasks:\n  twice: {uses: transform, value: '{{ inputs.n * 2 }}'}\n  more: {uses: transform, value: '{{ tasks.twice.output + 1 }}'}")
	sh.run(0, "apply", "ask.yaml", "sum.yaml")
	for format, sign := range map[string]string{"": `"depends_on"`, "goagents": `"depends_on"`, "native": `"kind": "AgenticWorkflow"`, "tasks": "uses: transform"} {
		file, _ := sh.run(0, "export", "sum", "--format="+format)
		Contains(t, file, sign)
		sh.write("exported", file)
		sh.run(0, "apply", "exported")
		out, _ := sh.run(0, "start", "sum", "--wait")
		Equal(t, out, "5\n")
	}
	out, _ := sh.run(0, "export", "ask")
	Contains(t, out, `"ifTrue": "ship"`)
	out, errs := sh.run(exitInvalid, "export", "ask", "--format", "goagents")
	Equal(t, out, "")
	Contains(t, errs, "steps.ask.ifTrue", "Export it as native")
	_, errs = sh.run(exitFailed, "export", "absent")
	Contains(t, errs, `"absent"`)
}

func TestSchema(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for flag, want := range map[string]string{"": "ifTrue", "--format=goagents": "depends_on", "--format=tasks": "else_of"} {
		out, _ := sh.run(0, strings.Fields("schema "+flag)...)
		Equal(t, json.Valid([]byte(out)), true)
		Contains(t, out, `"$schema"`, `"`+want+`"`)
	}
	_, errs := sh.run(exitInvalid, "schema", "--format=xml")
	Contains(t, errs, "goagents")
}

func TestRunTakesSecretsFromTheEnvironment(t *testing.T) {
	t.Parallel()
	sh, peer := newShell(t), NewPeer(t)
	sh.write("crm.yaml", "kind: ApiCredential\nmetadata: {name: my-crm}\nspec: {baseUrl: '"+peer.URL+"', auth: {type: bearer}}")
	sh.write("call.yaml", "start: a\nsteps: [{id: a, type: http, http: {apiCredential: my-crm, url: /}}]")
	_, errs := sh.run(exitInvalid, "run", "call.yaml", "crm.yaml")
	Contains(t, errs, "MILLRACE_SECRET_MY_CRM")
	sh.env = append(sh.env, "MILLRACE_SECRET_MY_CRM=key-9e41")
	sh.run(0, "run", "call.yaml", "crm.yaml")
	Equal(t, peer.Next().Header.Get("Authorization"), "Bearer key-9e41")
}

func TestAnInterruptedStartBlamesNothingElse(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	Equal(t, err, nil)
	defer silent.Close()
	var printed strings.Builder
	cmd := newShell(t, "MILLRACE_DATABASE_URL=postgres://nobody@"+silent.Addr().String()).command("serve")
	cmd.Stderr = &printed
	Equal(t, cmd.Start(), nil)
	conn, err := silent.Accept()
	Equal(t, err, nil)
	defer conn.Close()
	Equal(t, cmd.Process.Signal(os.Interrupt), nil)
	Equal(t, fmt.Sprint(cmd.Wait()), "exit status 1")
	Equal(t, printed.String(), "millrace: interrupted\n")
}

func TestABadSettingExitsAsInvalid(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		"MILLRACE_ADDR=localhost", "MILLRACE_ADDR=127.0.0.1:99999", "MILLRACE_URL=flows.example.com",
		"MILLRACE_TRUSTED_PROXIES=10.0.0/8", "MILLRACE_ALLOW_HOSTS=10.0.0.0/99", "MILLRACE_DATABASE_URL=postgres://a b",
	} {
		name, _, _ := strings.Cut(setting, "=")
		_, refusal := newShell(t, setting).run(exitInvalid, "serve")
		Contains(t, refusal, name)
	}
	_, refusal := newShell(t, "MILLRACE_URL=flows.example.com").run(exitInvalid, "runs")
	Contains(t, refusal, "MILLRACE_URL")
}

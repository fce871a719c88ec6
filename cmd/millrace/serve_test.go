package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/app/e2e/browser"
	"millrace/db/dbtest"
)

func TestBrowserApprovesATicketAfterACrash(t *testing.T) {
	t.Parallel()
	sh, model, desk := newShell(t), NewPeer(t, Completion("Try the other socket.", "stop")), NewPeer(t)
	m := sh.serve()
	name := m.Applyf(`%s
inputs: [{name: ticket, required: true}]
triggers: {webhook: {enabled: true}}
start: draft
steps:
  - {id: draft, type: agent, agent: {playbook: assistant, prompt: "{{ inputs.ticket }}"}, next: check}
  - {id: check, type: approval, approval: {message: "Send: {{ steps.draft.output.text }}"}, ifTrue: send}
  - {id: send, type: http, http: {method: POST, url: "%s", body: {reply: "{{ steps.draft.output.text }}"}}}`, AssistantYAML(model.URL), desk.URL)
	secret := m.NewWebhookSecret(name)
	_, id := m.Deliver(name, secret, `{"ticket": "The lamp is dark."}`)
	m.WaitForApprovals(id, 1)

	_, refusal := sh.run(exitFailed, "serve")
	Contains(t, refusal, "in use by another Millrace", "MILLRACE_DATA_DIR")
	m.end(syscall.SIGKILL) // PostgreSQL survives this one.
	m = sh.serve()

	b := browser.NewBrowser(t)
	b.SetUpAdmin(m.URL + "/setup" + m.says("/setup"))
	b.ExpectText("#approvals", "Send: Try the other socket.")
	b.Click("Approve")
	m.WaitForRun(id, run.Completed)
	Equal(t, desk.Next().Text, `{"reply":"Try the other socket."}`)
	Equal(t, [2]int{model.Count(), desk.Count()}, [2]int{1, 1})
	status, _ := m.Deliver(name, secret, `{"ticket": "The secret outlived the crash too."}`)
	Equal(t, status, 202)
}

const oneRequest = "start: a\nsteps: [{id: a, type: http, http: {method: POST, url: '%s'}, retry: {maximumAttempts: %d}, next: b}, {id: b, type: transform, transform: {value: 1}}]"

func TestKillingServerAndDatabaseLosesNothing(t *testing.T) {
	t.Parallel()
	sh, repeatable, single := newShell(t), NewPeer(t, Hang, OK), NewPeer(t, Hang, OK)
	m := sh.serve()
	repeated, guarded := m.StartRun(m.Applyf(oneRequest, repeatable.URL, 2), `{}`), m.StartRun(m.Applyf(oneRequest, single.URL, 1), `{}`)
	key := repeatable.Next().Header.Get("Idempotency-Key")
	single.Next()
	sleeping := m.StartRun(m.Apply("start: d\nsteps: [{id: d, type: delay, delay: {seconds: 1}}]"), `{}`)

	m.end(syscall.SIGKILL)
	Equal(t, syscall.Kill(postmaster(filepath.Join(sh.dir, "data")), syscall.SIGKILL), nil)

	m = sh.serve()

	m.WaitForRun(sleeping, run.Completed)
	Equal(t, m.WaitForRun(repeated, run.Completed).Steps[0].Attempts, 1)
	Equal(t, repeatable.Next().Header.Get("Idempotency-Key"), key)
	Contains(t, *m.WaitForRun(guarded, run.Failed).Error, "outcome unknown")
	Equal(t, [2]int{repeatable.Count(), single.Count()}, [2]int{2, 1})
}

func TestACrashInsideAForeachOfChildrenRepeatsOnlyWhatWasCutOff(t *testing.T) {
	t.Parallel()
	sh, peer := newShell(t), NewPeer(t, OK, OK, OK, Hang, OK)
	m := sh.serve()
	id := m.StartRun(m.Applyf(`
steps:
  - id: each
    type: subworkflow
    foreach: [a, b, c]
    concurrency: 1
    subworkflow:
      inputs: {name: "{{ item }}"}
      inline:
        inputs: [{name: name}]
        steps: [{id: call, type: http, loop: {maxRounds: 2}, http: {url: "%s/{{ inputs.name }}{{ round }}"}}]`, peer.URL), `{}`)
	paths := ""
	for range 4 {
		paths += peer.Next().URL.Path
	}
	m.end(syscall.SIGKILL)
	sh.serve().WaitForRun(id, run.Completed)
	for range peer.Count() - 4 {
		paths += peer.Next().URL.Path
	}
	Equal(t, paths, "/a1/a2/b1/b2/b2/c1/c2")
}

func TestSIGTERMLetsTheStepFinish(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	sh, peer := newShell(t), NewPeer(t, held)
	m := sh.serve()
	id := m.StartRun(m.Applyf(oneRequest, peer.URL, 1), `{}`)
	peer.Next()
	if err := m.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	Until(t, "the drain", func() bool {
		status, _ := m.Send("GET", "/readyz", "")
		return status == 503
	})
	release()
	if err := m.Wait(); err != nil {
		t.Errorf("the server exited with %v", err)
	}
	if _, err := os.Stat(filepath.Join(sh.dir, "data", "postgres", "cluster", "postmaster.pid")); err == nil {
		t.Error("PostgreSQL is still running")
	}
	Equal(t, Statuses(sh.serve().WaitForRun(id, run.Completed)), "a:completed b:completed")
	Equal(t, peer.Count(), 1)
}

func TestAFrozenServerIsReplacedAndItsLateResultIgnored(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	sh, peer := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.URL(t)), NewPeer(t, held, Reply(200, `"second"`))
	frozen := sh.serve()
	id := frozen.StartRun(frozen.Applyf(oneRequest, peer.URL, 2), `{}`)
	peer.Next()
	if err := frozen.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	other := sh.serve()
	outputs := string(other.WaitForRun(id, run.Completed).Outputs)
	Contains(t, outputs, `"body":"second"`)

	release()
	if err := frozen.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	frozen.end(syscall.SIGTERM) // It drains, so its result has been offered by the time it exits.
	after := other.GetRun(id)
	Equal(t, string(after.Outputs)+Statuses(after), outputs+"a:completed b:completed")
}

func TestUserSetsALostPasswordWithOrWithoutTheServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	_, refusal := sh.run(exitFailed, "user")
	Contains(t, refusal, "no database", "MILLRACE_DATA_DIR")
	set := func(password string, args ...string) string {
		cmd := sh.command(append([]string{"user", Email}, args...)...)
		cmd.Stdin = strings.NewReader(password)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	signIn := func(m *process, password string) int {
		status, _ := m.Send("POST", "/sign-in", url.Values{"email": {Email}, "password": {password}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
		return status
	}
	m := sh.serve()
	Contains(t, set(Password), "--role")
	Contains(t, set(Password+"\r\n", "--role", "admin"), "is set")
	Equal(t, signIn(m, Password), 303)
	for range 6 {
		signIn(m, "forgotten")
	}
	m.end(syscall.SIGTERM)
	Contains(t, set("short"), "at least 10")
	Contains(t, set("another password"), "is set")
	listed, _ := sh.run(0, "user")
	Contains(t, listed, Email, "default/default", "admin")
	m = sh.serve()
	Equal(t, [2]int{signIn(m, Password), signIn(m, "another password")}, [2]int{401, 303})
}

func TestTheLogNamesRunsAndHoldsNoneOfTheirData(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	sh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t), "MILLRACE_LOG_FORMAT=json")
	sh.log = &log
	m := sh.serve()
	failed := m.RunToFailure(m.Applyf(oneRequest, NewPeer(t, Reply(400, "private words")).URL, 1), `{}`, "private words")
	m.end(syscall.SIGTERM)
	var line struct{ Level, Msg, Run, Step string }
	Equal(t, json.Unmarshal(log.Bytes(), &line), nil)
	Equal(t, fmt.Sprint(line), "{WARN a run failed "+failed.ID+" a}")
	Equal(t, strings.Contains(log.String(), "private"), false)
}

func TestASilentDatabaseIsAnsweredWith503(t *testing.T) {
	t.Parallel()
	wire := newDatabaseWire(t, dbtest.MigratedURL(t))
	m := newShell(t, "MILLRACE_DATABASE_URL="+wire.url).serve()
	name := m.Apply("steps: [{id: v, type: transform, transform: {value: 1}}]")
	wire.silence.Lock()
	m.Refused(503, "POST", "/workflows/"+name+"/runs", `{}`, "out of reach")
	wire.silence.Unlock()
	Until(t, "a start to be accepted", func() bool {
		status, _ := m.Call("POST", "/workflows/"+name+"/runs", `{}`)
		return status == 202
	})
}

func TestSettingsAreReadAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t), "MILLRACE_ALLOW_COMMANDS=", "MILLRACE_LOG_LEVEL=", "MILLRACE_LOG_FORMAT=JSON", "MILLRACE_RUNNERS=sandbox, offline", "MILLRACE_RETENTION=2d")
	m := sh.serve()
	Contains(t, m.says("Runs are deleted"), "48h")
	status, _ := m.Send("HEAD", "/healthz", "")
	Equal(t, status, 200)
	for setting, words := range map[string]string{"MILLRACE_LOG_LEVEL=warning": `"debug","info","warn"`, "MILLRACE_RETENTION=3m": "90d"} {
		name, _, _ := strings.Cut(setting, "=")
		_, refusal := newShell(t, setting).run(exitInvalid, "serve")
		Contains(t, refusal, name, words)
	}
}

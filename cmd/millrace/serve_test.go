package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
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
	sh := newShell(t)
	model := NewPeer(t, Completion("Try the other socket.", "stop"))
	desk := NewPeer(t)
	m := sh.serve()
	name := m.Applyf(AssistantYAML(model.URL)+`
inputs: [{name: ticket, required: true}]
triggers: {webhook: {enabled: true}}
start: draft
steps:
  - {id: draft, type: agent, agent: {playbook: assistant, prompt: "{{ inputs.ticket }}"}, next: check}
  - {id: check, type: approval, approval: {message: "Send: {{ steps.draft.output.text }}"}, ifTrue: send}
  - {id: send, type: http, http: {method: POST, url: "%s", body: {reply: "{{ steps.draft.output.text }}"}}}`, desk.URL)
	secret := m.NewWebhookSecret(name)
	_, id := m.Deliver(name, secret, `{"ticket": "The lamp is dark."}`)
	m.WaitForApproval(id)

	_, refusal := sh.run(exitFailed, "serve")
	Contains(t, refusal, "in use by another Millrace", "MILLRACE_DATA_DIR")
	m.stop(syscall.SIGKILL) // PostgreSQL survives this one.
	m = sh.serve()

	b := browser.NewBrowser(t)
	b.SetUpAdmin(m.URL + "/setup" + m.waitForLine("/setup"))
	b.ExpectText("#approvals", "Send: Try the other socket.")
	b.Click("Approve")
	m.WaitForRun(id, run.Completed)
	Equal(t, desk.Next().Text, `{"reply":"Try the other socket."}`)
	Equal(t, model.Count(), 1)
	Equal(t, desk.Count(), 1)
	status, _ := m.Deliver(name, secret, `{"ticket": "The secret outlived the crash too."}`)
	Equal(t, status, http.StatusAccepted)
}

// oneRequestSpec is a step a that posts to url with that many attempts, followed by a transform b.
func oneRequestSpec(url string, attempts int) string {
	return fmt.Sprintf(`
start: a
steps:
  - {id: a, type: http, http: {method: POST, url: %q}, retry: {maximumAttempts: %d}, next: b}
  - {id: b, type: transform, transform: {value: 1}}`, url, attempts)
}

func TestKillingServerAndDatabaseLosesNothing(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	repeatable := NewPeer(t, Hang, OK)
	single := NewPeer(t, Hang, OK)
	m := sh.serve()
	withTwoAttempts := m.StartRun(m.Apply(oneRequestSpec(repeatable.URL, 2)), `{}`)
	withOneAttempt := m.StartRun(m.Apply(oneRequestSpec(single.URL, 1)), `{}`)
	key := repeatable.Next().Header.Get("Idempotency-Key")
	single.Next()
	sleeping := m.StartRun(m.Apply("start: d\nsteps: [{id: d, type: delay, delay: {seconds: 1}}]"), `{}`)

	m.stop(syscall.SIGKILL)
	NoError(t, syscall.Kill(postgresPID(sh.path("data")), syscall.SIGKILL))
	m = sh.serve()

	m.WaitForRun(sleeping, run.Completed)
	Equal(t, m.WaitForRun(withTwoAttempts, run.Completed).Steps[0].Attempts, 1)
	Equal(t, repeatable.Next().Header.Get("Idempotency-Key"), key)
	m.WaitForFailure(withOneAttempt, "outcome unknown")
	Equal(t, repeatable.Count(), 2)
	Equal(t, single.Count(), 1)
}

func TestACrashInsideAForeachOfChildrenRepeatsOnlyWhatWasCutOff(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	peer := NewPeer(t, OK, OK, OK, Hang, OK)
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

	// The server is killed during the fourth request.
	paths := ""
	for range 4 {
		paths += peer.Next().URL.Path
	}
	m.stop(syscall.SIGKILL)
	sh.serve().WaitForRun(id, run.Completed)
	for range peer.Count() - 4 {
		paths += peer.Next().URL.Path
	}
	Equal(t, paths, "/a1/a2/b1/b2/b2/c1/c2")
}

func TestSIGTERMLetsTheStepFinish(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	sh := newShell(t)
	peer := NewPeer(t, held)
	m := sh.serve()
	id := m.StartRun(m.Apply(oneRequestSpec(peer.URL, 1)), `{}`)
	peer.Next()

	m.signal(syscall.SIGTERM)
	Until(t, "the drain", func() bool {
		status, _ := m.Send(http.MethodGet, "/readyz", "")
		return status == http.StatusServiceUnavailable
	})
	release()
	if err := m.cmd.Wait(); err != nil {
		t.Errorf("the server exited with %v", err)
	}
	if _, err := os.Stat(sh.path("data/postgres/cluster/postmaster.pid")); err == nil {
		t.Error("PostgreSQL is still running")
	}

	Equal(t, Statuses(sh.serve().WaitForRun(id, run.Completed)), "a:completed b:completed")
	Equal(t, peer.Count(), 1)
}

func TestAFrozenServerIsReplacedAndItsLateResultIgnored(t *testing.T) {
	t.Parallel()
	held, release := HeldReply()
	sh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.URL(t))
	peer := NewPeer(t, held, Reply(http.StatusOK, `"second"`))
	frozen := sh.serve()
	id := frozen.StartRun(frozen.Apply(oneRequestSpec(peer.URL, 2)), `{}`)
	peer.Next()

	frozen.signal(syscall.SIGSTOP)
	other := sh.serve()
	outputs := string(other.WaitForRun(id, run.Completed).Outputs)
	Contains(t, outputs, `"body":"second"`)

	release()
	frozen.signal(syscall.SIGCONT)
	frozen.stop(syscall.SIGTERM) // It drains, so its result has been offered by the time it exits.
	after := other.GetRun(id)
	Equal(t, string(after.Outputs), outputs)
	Equal(t, Statuses(after), "a:completed b:completed")
}

func TestTheLogNamesRunsAndHoldsNoneOfTheirData(t *testing.T) {
	t.Parallel()
	var output bytes.Buffer
	sh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t), "MILLRACE_LOG_FORMAT=json")
	sh.serverLog = &output
	m := sh.serve()
	peer := NewPeer(t, Reply(http.StatusBadRequest, "private words"))
	failed := m.RunToFailure(m.Apply(oneRequestSpec(peer.URL, 1)), `{}`, "private words")
	m.stop(syscall.SIGTERM)

	// The whole log is one line.
	var line struct{ Level, Msg, Run, Step string }
	NoError(t, json.Unmarshal(output.Bytes(), &line))
	Equal(t, line.Level, "WARN")
	Equal(t, line.Msg, "a run failed")
	Equal(t, line.Run, failed.ID)
	Equal(t, line.Step, "a")
	NotContains(t, output.String(), "private")
}

func TestASilentDatabaseIsAnsweredWith503(t *testing.T) {
	t.Parallel()
	proxy := newDatabaseProxy(t, dbtest.MigratedURL(t))
	m := newShell(t, "MILLRACE_DATABASE_URL="+proxy.url).serve()
	name := m.Apply(ConstantSpec("1"))

	proxy.pause()
	m.Refused(http.StatusServiceUnavailable, http.MethodPost, "/workflows/"+name+"/runs", `{}`, "out of reach")

	proxy.resume()
	Until(t, "a start to be accepted", func() bool {
		status, _ := m.Call(http.MethodPost, "/workflows/"+name+"/runs", `{}`)
		return status == http.StatusAccepted
	})
}

func TestSettingsAreReadAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	sh := newShell(t,
		"MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t),
		"MILLRACE_ALLOW_COMMANDS=",
		"MILLRACE_LOG_LEVEL=",
		"MILLRACE_LOG_FORMAT=JSON",
		"MILLRACE_RUNNERS=sandbox, offline",
		"MILLRACE_RETENTION=2d",
	)
	m := sh.serve()
	Contains(t, m.waitForLine("Runs are deleted"), "48h")
	status, _ := m.Send(http.MethodHead, "/healthz", "")
	Equal(t, status, http.StatusOK)

	// A near miss is refused with a hint.
	hints := map[string]string{
		"MILLRACE_LOG_LEVEL=warning": `"debug","info","warn"`,
		"MILLRACE_RETENTION=3m":      "90d",
	}
	for setting, hint := range hints {
		name, _, _ := strings.Cut(setting, "=")
		_, refusal := newShell(t, setting).run(exitInvalid, "serve")
		Contains(t, refusal, name, hint)
	}
}

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/app/service/history"
)

func workspaceOf(m *Server, runID string) api.Workspace {
	m.T.Helper()
	return Get[api.Workspace](m.Client, "/runs/"+runID+"/workspace")
}

func workspaceFolder(m *Server, runID string) string {
	return filepath.Join(m.Settings.DataDir, "workspaces", runID)
}

// waitForRelease waits until the folder of a run's workspace is gone.
func waitForRelease(m *Server, runID string) {
	m.T.Helper()
	Until(m.T, "the workspace's release", func() bool {
		_, err := os.Stat(workspaceFolder(m, runID))
		return os.IsNotExist(err)
	})
}

// commandSpec is a workflow that runs one script.
func commandSpec(script string) string { return WorkspaceSpec("", CommandStep(script)) }

func TestACommandTakesValuesAsData(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const script = `printf '[%s]' {{ inputs.t }} "$V" {{ inputs.t | escape }} {{ '$((1+1))' | safe }}`
	step := fmt.Sprintf(`type: command, command: {env: {V: "{{ inputs.t }}"}, command: %q}`, script)
	prints := m.Apply(WorkspaceSpec("", step))
	Contains(t, m.RunForResult(prints, inputT("$(id) *")), `"exitCode":0,"stdout":"[$(id) *][$(id) *][$(id) *][2]"`)
	m.RunToFailure(prints, `{"t": "a\u0000"}`, "NUL")

	counts := m.Apply(commandSpec("printf %s {{ inputs.t }} | wc -c"))
	Contains(t, m.RunForResult(counts, inputT(strings.Repeat("a", 1<<20))), `"stdout":"1048576\n"`)
	m.ApplyRefused(commandSpec("[[ {{ inputs.t }} -gt 1 ]]"), "arithmetic")
}

func TestACommandThatFailsSaysHow(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	exits := m.Apply(commandSpec(`echo out; printf '\033[31mbroken\033[0m\n' >&2; exit 3`))
	r := m.RunToFailure(exits, `{}`, "exited with 3:\nbroken")
	Contains(t, firstVisit(m, r.ID).Attempts.Items[0].Log, "out\n", "\x1b[31mbroken")

	hangs := m.Apply(WorkspaceSpec("", "timeoutSeconds: 2, "+CommandStep("echo begun; sleep 600 & wait")))
	r = m.RunToFailure(hangs, `{}`, "timeout of 2s")
	Contains(t, string(r.Outputs), `"stdout":"begun\n"`, `"timedOut":true`)

	onTheHost := m.Apply(WorkspaceSpec("runner: host", CommandStep("true")))
	m.RunToFailure(onTheHost, `{}`, "MILLRACE_RUNNERS")
	inNoFolder := m.Apply(WorkspaceSpec("", "type: command, command: {command: ls, workdir: nowhere}"))
	m.RunToFailure(inNoFolder, `{}`, `"nowhere": no such file`)
}

func TestAWorkspaceIsSharedWithChildrenAndMaskedThroughout(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.Runners = append(s.Runners, "host") })
	m.SetSecret("KEY", "key-of-the-parent")
	child := m.Apply(WorkspaceSpec("runner: host", CommandStep(`cat left; base64 left; echo "$PWD ${KEY:-no key}"`)))
	parent := m.Apply(WorkspaceSpec("",
		`type: command, command: {command: "printf %s $KEY > left", env: {KEY: "{{ secret.KEY }}"}}`,
		ApprovalStep,
		childStep(child),
	))
	id := m.StartRun(parent, `{}`)
	approval := m.WaitForApproval(id)
	Equal(t, workspaceOf(m, id).Status, history.WorkspaceHeld)
	Equal(t, workspaceOf(m, id).Sealed, true)

	// The child runs in its parent's sandbox, where the secret's old value is still masked.
	m.SetSecret("KEY", "a-later-key")
	m.Decide(approval, true, "")
	Contains(t, m.WaitForResult(id), `"stdout":"[secret][secret]=\n/workspace no key\n"`)
	waitForRelease(m, id)
	Equal(t, workspaceOf(m, id).Status, history.WorkspaceReleased)

	withoutWorkspace := m.StartRun(m.Apply(ConstantSpec("1")), `{}`)
	m.Refused(404, "GET", "/runs/"+withoutWorkspace+"/workspace", "", "declares none")
}

func TestAForcedCancelKillsTheCommandAndReleasesTheWorkspace(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(commandSpec("(exec -a {{ run.id }} sleep 600) & echo begun; wait")), `{}`)
	Until(t, "the command's output", func() bool { return firstVisit(m, id).Printing == "begun\n" })
	m.ForceCancel(id)
	waitForRelease(m, id)
	Equal(t, Processes(id), 0)
}

func TestAStepNeverGetsAnEmptyWorkspace(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(WorkspaceSpec("ttlSeconds: 60", CommandStep("echo a > f"), ApprovalStep, CommandStep("cat f")))
	expire := func(id string) {
		m.Exec("UPDATE workspaces SET expires_at = now()")
		waitForRelease(m, id)
		Equal(t, workspaceOf(m, id).Status, history.WorkspaceExpired)
	}
	remove := func(id string) { NoError(t, os.RemoveAll(workspaceFolder(m, id))) }

	for wantError, loseWorkspace := range map[string]func(id string){
		"raise workspace.ttlSeconds":         expire,
		"gone from its server's data folder": remove,
	} {
		id := m.StartRun(name, `{}`)
		approval := m.WaitForApproval(id)
		loseWorkspace(id)
		m.Decide(approval, true, "")
		Equal(t, *m.WaitForFailure(id, wantError).RetryRestartsFrom, "s1")

		retry := m.Retry(id)
		m.DecideNext(retry, true)
		r := m.WaitForRun(retry, run.Completed)
		Equal(t, *r.RestartedFrom, "s1")
		Contains(t, string(r.Result), `"stdout":"a\n"`)
	}
}

func TestARetryRedoesWorkspaceStepsOnlyIfItMust(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	before := NewPeer(t)
	builds := NewPeer(t)
	after := NewPeer(t, Reply(400, ""), Reply(400, ""), OK)
	postTo := func(peer *Peer) string { return fmt.Sprintf("type: http, http: {method: POST, url: %q}", peer.URL) }
	steps := []string{postTo(before), CommandStep("echo built > f; curl -s " + builds.URL), postTo(after)}
	m.Apply(WorkflowYAML("build", WorkspaceSpec("", steps...)))

	// No step that is left needs the workspace, so the build isn't repeated.
	first := m.RunToFailure("build", `{}`, "400")
	second := m.WaitForFailure(m.Retry(first.ID))
	Equal(t, first.RetryRestartsFrom, nil)
	Equal(t, before.Count(), 1)
	Equal(t, builds.Count(), 1)

	// What a named child needs can't be foreseen, so it fails once.
	steps = append(steps, childStep(m.Apply(commandSpec("cat f"))))
	m.Apply(WorkflowYAML("build", WorkspaceSpec("", steps...)))
	third := m.WaitForFailure(m.Retry(second.ID), "was released with the run that this one retries")
	Contains(t, m.WaitForResult(m.Retry(third.ID)), `built\n`)
	Equal(t, before.Count(), 1)
	Equal(t, builds.Count(), 2)
	Equal(t, after.Count(), 4)
}

func TestAFailedRunSaysWhereARetryWillRestartItsChild(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	flaky := NewPeer(t, Reply(500, ""), OK)
	child := m.Apply(WorkspaceSpec("", CommandStep("echo a > f"), CommandStep("cat f; curl -sf "+flaky.URL)))
	r := m.RunToFailure(m.Apply(oneStepSpec(childStep(child))), `{}`)
	Equal(t, *r.RetryRestartsFrom, child+"/s1")
	Contains(t, m.WaitForResult(m.Retry(r.ID)), `"stdout":"a\n`)
}

func TestStepsGoToTheServerThatHoldsTheirWorkspace(t *testing.T) {
	t.Parallel()
	holder := Serve(t)
	name := holder.Apply(WorkspaceSpec("",
		CommandStep("echo 0 > f"),
		ApprovalStep,
		"foreach: '{{ range(1, 20) }}', "+CommandStep("echo {{ item }} >> f"),
		CommandStep("wc -l < f"),
	))
	kept := holder.StartRun(name, `{}`)
	lost := holder.StartRun(name, `{}`)
	holder.WaitForApproval(kept)
	holder.WaitForApproval(lost)

	// The other server has the same database and key, but a data folder of its own.
	key, err := os.ReadFile(filepath.Join(holder.Settings.DataDir, "encryption.key"))
	NoError(t, err)
	other := holder.ServeAnother(func(s *app.Settings) {
		s.DataDir = t.TempDir()
		s.EncryptionKey = strings.TrimSpace(string(key))
	})

	// The step waits for the holder to restart, although the other server took its job.
	holder.App.Close()
	other.DecideNext(kept, true)
	Until(t, "the job to be passed on", func() bool {
		return other.Count("SELECT count(*) FROM river_job WHERE queue LIKE 'host%'") > 0
	})
	holder = holder.ServeAnother()
	Contains(t, other.WaitForResult(kept), `"stdout":"20\n"`)

	// It fails if the holder stays away.
	holder.App.Close()
	other.DecideNext(lost, true)
	other.Exec("UPDATE hosts SET beat_at = now() - interval '1 minute'")
	other.WaitForFailure(lost, "server that holds the run's workspace is gone")
}

func TestAWorkspaceWithoutATTLLastsAsLongAsItsRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(WorkspaceSpec("", CommandStep("echo a > f"), ApprovalStep, CommandStep("cat f"))), `{}`)
	approval := m.WaitForApproval(id)
	Equal(t, workspaceOf(m, id).Status, "held")
	Equal(t, workspaceOf(m, id).ExpiresAt, nil)

	m.Decide(approval, true, "")
	Contains(t, m.WaitForResult(id), `"stdout":"a\n"`)
	waitForRelease(m, id)
}

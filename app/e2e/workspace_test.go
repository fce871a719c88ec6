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
	"millrace/db/dbtest"
)

// inOrder is a workflow with a workspace, whose steps s1, s2 and so on each follow the one before.
func inOrder(workspace string, steps ...string) string {
	spec := "inputs: [{name: t, type: any}]\nworkspace: {" + workspace + "}\nsettings: {" + noRetry + "}\nsteps:"
	for i, step := range steps {
		spec += fmt.Sprintf("\n- {id: s%d, needs: [%s], %s}", i+1, map[bool]string{true: fmt.Sprint("s", i)}[i > 0], step)
	}
	return spec
}

func sh(line string) string { return fmt.Sprintf("type: command, command: {command: %q}", line) }

const approval = "type: approval"

func workspaceOf(m *Server, id string) api.Workspace {
	return Must[api.Workspace](m.Client, "GET", "/runs/"+id+"/workspace", "")
}

func awaitRelease(m *Server, id string) {
	Until(m.T, "the folder goes", func() bool {
		_, err := os.Stat(filepath.Join(m.Settings.DataDir, "workspaces", id))
		return os.IsNotExist(err)
	})
}

func execSQL(m *Server, statement string) {
	_, err := dbtest.Connect(m.T, m.Settings.DatabaseURL).Exec(m.T.Context(), statement)
	Equal(m.T, err, nil)
}

func TestCommandsTakeValuesAndSayHowTheyEnded(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(inOrder("", `type: command, command: {env: {V: "{{ inputs.t }}"}, command: "printf '[%s]' {{ inputs.t }} \"$V\" {{ inputs.t | escape }} {{ '$((1+1))' | safe }}"}`))
	Contains(t, m.RunForResult(name, `{"t": "$(id) *"}`), `"exitCode":0,"stdout":"[$(id) *][$(id) *][$(id) *][2]"`)
	m.RunToFailure(name, `{"t": "a\u0000"}`, "NUL")
	Contains(t, m.RunForResult(m.Apply(inOrder("", sh("printf %s {{ inputs.t }} | wc -c"))), `{"t": "`+strings.Repeat("a", 1<<20)+`"}`), `"stdout":"1048576\n"`)

	r := m.RunToFailure(m.Apply(inOrder("", sh(`echo out; printf '\033[31mbroken\033[0m\n' >&2; exit 3`))), `{}`, "exited with 3:\nbroken")
	Contains(t, Must[api.Work](m.Client, "GET", "/runs/"+r.ID+"/steps/1", "").Attempts.Items[0].Log, "out\n", "\x1b[31mbroken")
	r = m.RunToFailure(m.Apply(inOrder("", "timeoutSeconds: 2, "+sh("echo begun; sleep 600 & wait"))), `{}`, "timeout of 2s")
	Contains(t, string(r.Outputs), `"stdout":"begun\n"`, `"timedOut":true`)
	m.RunToFailure(m.Apply(inOrder("runner: host", sh("true"))), `{}`, "MILLRACE_RUNNERS")
	m.RunToFailure(m.Apply(inOrder("", "type: command, command: {command: ls, workdir: nowhere}")), `{}`, `"nowhere": no such file`)
	m.Refused(400, "POST", "/apply?name=sum", inOrder("", sh("[[ {{ inputs.t }} -gt 1 ]]")), "arithmetic")
}

func TestAWorkspaceIsSharedDownwardAndMaskedThroughout(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.Runners = append(s.Runners, "host") })
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "key-of-the-parent"}`)
	child := m.Apply(inOrder("runner: host", sh(`cat left; base64 left; echo "$PWD ${KEY:-no key}"`)))
	id := m.StartRun(m.Apply(inOrder("", `type: command, command: {command: "printf %s $KEY > left", env: {KEY: "{{ secret.KEY }}"}}`,
		approval, "type: subworkflow, subworkflow: {workflow: "+child+"}")), `{}`)
	asked := m.WaitForApprovals(id, 1)[0]
	Equal(t, [2]any{workspaceOf(m, id).Status, workspaceOf(m, id).Sealed}, [2]any{history.WorkspaceHeld, true})
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "a-later-key"}`)
	m.Decide(asked, true, "")
	Contains(t, string(m.WaitForRun(id, run.Completed).Result), `"stdout":"[secret][secret]=\n/workspace no key\n"`)
	awaitRelease(m, id)
	Equal(t, workspaceOf(m, id).Status, history.WorkspaceReleased)
	m.Refused(404, "GET", "/runs/"+m.StartRun(m.Applyf("steps: [{id: a, %s}]", pass), `{}`)+"/workspace", "", "declares none")
}

func TestAForcedCancelKillsTheCommandAndReleases(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(inOrder("", sh("(exec -a {{ run.id }} sleep 600) & echo begun; wait"))), `{}`)
	Until(t, "the output shows", func() bool { return Must[api.Work](m.Client, "GET", "/runs/"+id+"/steps/1", "").Printing == "begun\n" })
	Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel?force=true", "")
	awaitRelease(m, id)
	Equal(t, Processes(id), 0)
}

func TestAStepNeverGetsAnEmptyWorkspace(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(inOrder("ttlSeconds: 60", sh("echo a > f"), approval, sh("cat f")))
	for words, lose := range map[string]func(id string){
		"raise workspace.ttlSeconds": func(id string) {
			execSQL(m, "UPDATE workspaces SET expires_at = now()")
			awaitRelease(m, id)
			Equal(t, workspaceOf(m, id).Status, history.WorkspaceExpired)
		},
		"gone from its server's data folder": func(id string) { Equal(t, os.RemoveAll(filepath.Join(m.Settings.DataDir, "workspaces", id)), nil) },
	} {
		id := m.StartRun(name, `{}`)
		asked := m.WaitForApprovals(id, 1)[0]
		lose(id)
		m.Decide(asked, true, "")
		r := m.WaitForRun(id, run.Failed)
		Contains(t, *r.Error, words)
		Equal(t, *r.RetryRestartsFrom, "s1")
		again := retried(m, id)
		m.Decide(m.WaitForApprovals(again, 1)[0], true, "")
		r = m.WaitForRun(again, run.Completed)
		Contains(t, *r.RestartedFrom+string(r.Result), "s1{", `"stdout":"a\n"`)
	}
}

func TestARetryRedoesWorkspaceStepsOnlyIfItMust(t *testing.T) {
	t.Parallel()
	before, builds, after := NewPeer(t), NewPeer(t), NewPeer(t, Reply(400, ""), Reply(400, ""), OK)
	m, post := Serve(t), func(p *Peer) string { return "type: http, http: {method: POST, url: '" + p.URL + "'}" }
	steps := []string{post(before), sh("echo built > f; curl -s " + builds.URL), post(after)}
	name := m.Apply(inOrder("", steps...))
	first := m.RunToFailure(name, `{}`, "400")
	second := m.WaitForRun(retried(m, first.ID), run.Failed)
	Equal(t, [3]any{first.RetryRestartsFrom == nil, before.Count(), builds.Count()}, [3]any{true, 1, 1})

	// What a named child needs can't be foreseen, so it fails once.
	child := m.Apply(inOrder("", sh("cat f")))
	Must[any](m.Client, "POST", "/apply?name="+name, inOrder("", append(steps, "type: subworkflow, subworkflow: {workflow: "+child+"}")...))
	third := m.WaitForRun(retried(m, second.ID), run.Failed)
	Contains(t, *third.Error, "was released with the run that this one retries")
	Contains(t, string(m.WaitForRun(retried(m, third.ID), run.Completed).Result), `built\n`)
	Equal(t, [3]int{before.Count(), builds.Count(), after.Count()}, [3]int{1, 2, 4})
}

func TestAChildsRestartIsAnnounced(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	child := m.Apply(inOrder("", sh("echo a > f"), sh("cat f; curl -sf "+NewPeer(t, Reply(500, ""), OK).URL)))
	r := m.RunToFailure(m.Applyf("steps: [{id: a, type: subworkflow, subworkflow: {workflow: %s}}]", child), `{}`)
	Equal(t, *r.RetryRestartsFrom, child+"/s1")
	Contains(t, string(m.WaitForRun(retried(m, r.ID), run.Completed).Result), `"stdout":"a\n`)
}

func TestStepsGoToTheServerThatHoldsTheirWorkspace(t *testing.T) {
	t.Parallel()
	holder := Serve(t)
	name := holder.Apply(inOrder("", sh("echo 0 > f"), approval, "foreach: '{{ range(1, 20) }}', "+sh("echo {{ item }} >> f"), sh("wc -l < f")))
	kept, lost := holder.StartRun(name, `{}`), holder.StartRun(name, `{}`)
	asked := []api.Approval{holder.WaitForApprovals(kept, 1)[0], holder.WaitForApprovals(lost, 1)[0]}
	other := Serve(t, func(s *app.Settings) { s.DatabaseURL, s.EncryptionKey = holder.Settings.DatabaseURL, keyOf(holder) })

	// The step waits out a restart, although the other server took its job.
	holder.App.Close()
	other.Decide(asked[0], true, "")
	Until(t, "the job has been passed on", func() bool {
		var waiting bool
		return dbtest.Connect(t, other.Settings.DatabaseURL).QueryRow(t.Context(), "SELECT true FROM river_job WHERE queue LIKE 'host%'").Scan(&waiting) == nil
	})
	holder = Serve(t, func(s *app.Settings) { *s = holder.Settings })
	Contains(t, string(other.WaitForRun(kept, run.Completed).Result), `"stdout":"20\n"`)

	holder.App.Close()
	other.Decide(asked[1], true, "")
	execSQL(other, "UPDATE hosts SET beat_at = now() - interval '1 minute'")
	Contains(t, *other.WaitForRun(lost, run.Failed).Error, "server that holds the run's workspace is gone")
}

func keyOf(m *Server) string {
	key, err := os.ReadFile(filepath.Join(m.Settings.DataDir, "encryption.key"))
	Equal(m.T, err, nil)
	return strings.TrimSpace(string(key))
}

func TestAWorkspaceWithoutATTLLastsAsLongAsItsRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Apply(inOrder("", sh("echo a > f"), approval, sh("cat f"))), `{}`)
	asked := m.WaitForApprovals(id, 1)[0]
	w := workspaceOf(m, id)
	Equal(t, fmt.Sprint(w.Status, " ", w.ExpiresAt), "held <nil>")
	m.Decide(asked, true, "")
	Contains(t, string(m.WaitForRun(id, run.Completed).Result), `"stdout":"a\n"`)
	awaitRelease(m, id)
}

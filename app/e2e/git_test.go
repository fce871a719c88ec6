package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func clone(more string) string {
	return "type: clone, clone: {apiCredential: git, repo: mill/wheel.git, " + more + "}"
}

func push(branch string) string {
	return "type: push, push: {branch: '" + branch + "', message: Turn it}"
}

func TestCloneTakesABranchATagOrACommit(t *testing.T) {
	t.Parallel()
	m, origin := Serve(t), NewGitServer(t, "echo one > f; git add f; git commit -qm One; git tag -am One v1; git branch old/line; echo two > f")
	first := origin.Sh("git rev-parse main~")
	name := m.Applyf("%s%s", CredentialYAML("git", origin.URL+"/api/v4", GitToken), inOrder("", clone("ref: '{{ inputs.t }}', path: a/b"), sh("cd a/b; cat f; git status --short; git rev-parse HEAD")))
	for _, ref := range []string{"old/line", "v1", first, first[:9]} {
		Contains(t, m.RunForResult(name, `{"t": "`+ref+`"}`), `"stdout":"one\n`+first+`\n"`)
	}
	Contains(t, string(m.WaitForRun(m.StartRun(name, `{}`), run.Completed).Outputs), `"ref":"main"`, `"stdout":"two\n`)
	Contains(t, m.RunForResult(m.Apply(inOrder("", clone("depth: 0"), sh("git describe --abbrev=0; git rev-list --count origin/main"))), `{}`), `"stdout":"v1\n2\n"`)
	for ref, words := range map[string]string{"gone": `no branch, tag or commit "gone"`, strings.Repeat("a", 40): "no branch, tag or commit", "--upload-pack=id": "doesn't take as a name"} {
		m.RunToFailure(name, `{"t": "`+ref+`"}`, words)
	}
}

func TestACloneStaysOnItsHostAndInItsFolder(t *testing.T) {
	t.Parallel()
	m, origin := Serve(t), NewGitServer(t, "ln -s .. up")
	name := m.Applyf("%s%s", CredentialYAML("git", origin.URL, GitToken), inOrder("", "type: clone, clone: {apiCredential: git, repo: '{{ inputs.t }}'}"))
	for repo, words := range map[string]string{"mill/gone.git": "there is no repository", "mill/../mill/wheel.git": "must be a path", "https://example.com/a": "not an address", "a?b": "must be a path", "": "not allowed"} {
		m.RunToFailure(name, `{"t": "`+repo+`"}`, words)
	}
	name = m.Apply(inOrder("", clone("path: first"), clone("path: '{{ inputs.t }}'")))
	for path, words := range map[string]string{"../x": "outside the workspace", "/tmp/x": "outside the workspace", "first/up/x": "symbolic link", "first": "not empty"} {
		m.RunToFailure(name, `{"t": "`+path+`"}`, words)
	}
	child := m.Apply(inOrder("", clone("")))
	m.RunToFailure(m.Apply(inOrder("", sh("true"), "type: subworkflow, subworkflow: {workflow: "+child+"}")), `{}`, "Clone before any command")
	r := m.RunToFailure(m.Applyf("%s%s", CredentialYAML("git", origin.URL, "wrong-token-1"), inOrder("", clone(""), sh("true"))), `{}`, `"git" was refused`, "not with [secret]")
	Equal(t, r.RetryRestartsFrom, nil)
}

func TestPushTrustsNothingThatACommandWrote(t *testing.T) {
	t.Parallel()
	m, origin, marker := Serve(t), NewGitServer(t, "printf 'a\\r\\n' > dos; echo x > gone; echo '*.log' > .gitignore; git add -A; git commit -qm One; git branch taken; echo y > f"), filepath.Join(t.TempDir(), "ran")
	mischief := fmt.Sprintf(`grep -rs %s'[7]' . /home /tmp; rm gone; echo z > 'new "é"'; touch a.log; chmod +x f; ln -s /etc/passwd link; echo '* filter=x text' > .gitattributes
		git config filter.x.clean 'touch %s'; git config core.fsmonitor 'touch %[2]s'; git config remote.origin.url http://example.invalid; git init -q nested`, GitToken[:len(GitToken)-1], marker)
	origin.LoseReply.Store(true)
	name := m.Applyf("%s%s", CredentialYAML("git", origin.URL, GitToken), inOrder("", clone(""), push("idle"), sh(mischief), oneRetry+", "+push("{{ inputs.t }}"), sh("echo more >> f"), push("{{ inputs.t }}")))
	r := m.WaitForRun(m.StartRun(name, `{"t": "bot/out"}`), run.Completed)
	Contains(t, string(r.Outputs), `"branch":"idle","changed":false,"files":[]`, `"stdout":""`, `"files":[".gitattributes","f","gone","link","new \"é\""]`, `"files":["f"]`, origin.Sh("git rev-parse bot/out"))
	Equal(t, origin.Sh("git rev-list --count main..bot/out; git branch --list idle; git show bot/out:link; git diff --stat main bot/out -- dos"), "2\n/etc/passwd")
	_, err := os.Stat(marker)
	Equal(t, [2]any{os.IsNotExist(err), r.Steps[3].Attempts}, [2]any{true, 2})
	Contains(t, workspaceOf(m, r.ID).Diff, "deleted file", "+more")
	m.RunToFailure(m.Apply(inOrder("", clone("ref: taken"), sh("touch n"), push("bot/out"))), `{}`, "never forced")
	m.RunToFailure(m.Apply(inOrder("", push("a"))), `{}`, "no clone to push")
}

func TestARetriedRunFindsThePushThatItLostSightOf(t *testing.T) {
	t.Parallel()
	m, origin := Serve(t), NewGitServer(t, "true")
	origin.LoseReply.Store(true)
	first := m.RunToFailure(m.Applyf("%s%s", CredentialYAML("git", origin.URL, GitToken), inOrder("", clone(""), sh("touch f"), strings.Replace(push("a"), "Turn it", "'{{ run.id }}'", 1), push("b"), sh("touch g"), push("a"))), `{}`)
	tip := origin.Sh("git rev-parse a")
	Contains(t, string(m.WaitForRun(retried(m, first.ID), run.Completed).Outputs), tip+`","branch":"a","changed":true`, `"branch":"b","changed":true,"files":["f"]`, `"files":["g"]`)
	Equal(t, origin.Sh("git rev-parse a~"), tip)
}

func TestAnAgentHasOnlyTheToolsThatItsPermissionsGive(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for permission, want := range map[string]string{"workspaceTools: false": "", "workspaceTools: true": "list read", "workspaceWrites: true": "list read write", "workspaceCommands: true": "list read write run"} {
		model := NewPeer(t, ModelReply("", "list_files", "{}", "read_file", `{"path": "f"}`, "write_file", `{"path": "g", "content": ""}`, "run_command", `{"command": "echo ran-$((1+1))"}`, "read_file", `{"path": "../sealed"}`), ModelReply("Done."))
		m.RunForResult(m.Applyf("%skind: Agent\nmetadata: {name: hand}\nspec: {%s}\n---\n%s", ModelYAML("m", "openai", model.URL), permission,
			inOrder("", sh("echo inside > f; touch listed"), "type: agent, agent: {name: hand, prompt: Go.}")), `{}`)
		model.Next()
		results, got := model.Next().Text, []string{}
		for _, sign := range [][2]string{{"list", "listed"}, {"read", `inside\n`}, {"write", "Written."}, {"run", "ran-2"}} {
			if strings.Contains(results, sign[1]) {
				got = append(got, sign[0])
			}
		}
		Equal(t, [2]any{strings.Join(got, " "), strings.Contains(results, "outside the workspace")}, [2]any{want, want != ""})
	}
}

func TestAnAgentCannotOverwriteASecretWithItsMask(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply("", "read_file", `{"path": "f"}`, "write_file", `{"path": "f", "content": "k=[secret] more"}`), ModelReply("Done."))
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "key-in-a-file"}`)
	Contains(t, m.RunForResult(m.Applyf("%skind: Agent\nmetadata: {name: hand}\nspec: {workspaceWrites: true}\n---\n%s", ModelYAML("m", "openai", model.URL),
		inOrder("", sh("echo k={{ secret.KEY }} > f"), "type: agent, agent: {name: hand, prompt: Go.}", sh("wc -c < f"))), `{}`), `"stdout":"16\n"`)
	model.Next()
	Contains(t, model.Next().Text, `k=[secret]\n`, "which must stay")
}

// mending is the whole job. It returns a run that waits for its approval.
func mending(m *Server) (id string, origin *GitServer, hub *Peer) {
	origin = NewGitServer(m.T, `printf 'area() {\n  echo $(($1 + $2))\n}\n' > area.sh
		printf '%s\n' '. ./area.sh' '[ "$(area 3 4)" = 12 ] || { echo "FAIL: area 3 4 is $(area 3 4)"; exit 1; }' 'printf "\033[32mPASS\033[0m <b>area</b>\n"' > test.sh`)
	model := NewPeer(m.T, ByTurn(ModelReply("", "run_command", `{"command": "sh test.sh"}`, "search_files", `{"pattern": "area\\(\\)"}`), func(w http.ResponseWriter, r *http.Request) {
		Contains(m.T, fmt.Sprint(JSONBody(r).Objects("messages")[2].Text("content"), JSONBody(r).Objects("messages")[3].Text("content")), "Exit code 1.\nFAIL: area 3 4 is 7", "area.sh:1:")
		ModelReply("", "edit_file", `{"path": "area.sh", "old_text": "$1 + $2", "new_text": "$1 * $2"}`)(w, r)
	}, ModelReply("It added where it should multiply.")))
	hub = NewPeer(m.T, Reply(201, `{"number": 12, "html_url": "https://example.com/pull/12"}`))
	id = m.StartRun(m.Applyf("%skind: Agent\nmetadata: {name: mender}\nspec: {workspaceCommands: true}\n---\n%s", ModelYAML("m", "openai", model.URL)+CredentialYAML("git", origin.URL, GitToken)+CredentialYAML("hub", hub.URL, "hub-token-3"),
		inOrder("", clone(""), "type: agent, agent: {name: mender, prompt: Make the tests pass.}", sh("sh test.sh"), approval, push("mend/{{ run.id }}"),
			`type: integration, integration: {provider: github, action: create-pull-request, apiCredential: hub, `+
				`with: {owner: mill, repo: wheel, head: "{{ steps.s5.output.branch }}", base: "{{ steps.s1.output.ref }}", title: Mend the area, description: "{{ steps.s2.output.text }}"}}`)), `{}`)
	return id, origin, hub
}

func TestFromAFailingTestToAPullRequest(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id, origin, hub := mending(m)
	asked := m.WaitForApprovals(id, 1)[0]
	Contains(t, workspaceOf(m, id).Diff, "-  echo $(($1 + $2))\n+  echo $(($1 * $2))")
	Equal(t, origin.Sh("git branch --list 'mend/*'"), "")
	m.Decide(asked, true, "")
	Contains(t, string(m.WaitForRun(id, run.Completed).Result), `"number":12,"url":"https://example.com/pull/12"`)
	Contains(t, origin.Sh("git show mend/"+id+":area.sh"), "$1 * $2")
	Equal(t, hub.Next().Text, `{"head":"mend/`+id+`","base":"main","title":"Mend the area","body":"It added where it should multiply.","draft":false}`)
	awaitRelease(m, id)
}

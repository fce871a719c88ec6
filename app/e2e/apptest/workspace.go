package apptest

import (
	"fmt"
	"net/http"
	"strings"
)

// WorkspaceSpec is a workflow with a workspace that has the given fields. Its steps get the ids s1, s2 and so on,
// and each needs the one before. They don't retry, and they can read an input t of any type.
func WorkspaceSpec(fields string, steps ...string) string {
	var spec strings.Builder
	fmt.Fprintf(&spec, "inputs: [{name: t, type: any}]\nworkspace: {%s}\nsettings: {%s}\nsteps:", fields, NoRetry)
	previous := ""
	for i, step := range steps {
		id := fmt.Sprint("s", i+1)
		fmt.Fprintf(&spec, "\n- {id: %s, needs: [%s], %s}", id, previous, step)
		previous = id
	}
	return spec.String()
}

// ApprovalStep waits for a decision.
const ApprovalStep = "type: approval"

// CommandStep runs a shell script.
func CommandStep(script string) string {
	return fmt.Sprintf("type: command, command: {command: %q}", script)
}

// CloneStep clones a GitServer's repository with the credential "git", and has the given fields besides.
func CloneStep(fields string) string {
	return "type: clone, clone: {apiCredential: git, repo: mill/wheel.git, " + fields + "}"
}

// PushStep pushes the clone to a branch, with the message "Turn it".
func PushStep(branch string) string {
	return "type: push, push: {branch: '" + branch + "', message: Turn it}"
}

// failingRepository writes a function that adds where it should multiply, and a test that notices.
const failingRepository = `printf 'area() {\n  echo $(($1 + $2))\n}\n' > area.sh
printf '%s\n' \
  '. ./area.sh' \
  '[ "$(area 3 4)" = 12 ] || { echo "FAIL: area 3 4 is $(area 3 4)"; exit 1; }' \
  'printf "\033[32mPASS\033[0m <b>area</b>\n"' > test.sh`

const pullRequestStep = `type: integration, integration: {provider: github, action: create-pull-request, apiCredential: hub,
  with: {owner: mill, repo: wheel, head: "{{ steps.s5.output.branch }}", base: "{{ steps.s1.output.ref }}",
    title: Mend the area, description: "{{ steps.s2.output.text }}"}}`

// StartRepairRun starts a run in which an agent fixes a failing test in a clone. The run then waits for an approval,
// pushes the branch mend/RUN_ID to origin, and opens a pull request at github.
func StartRepairRun(m *Server) (id string, origin *GitServer, github *Peer) {
	m.T.Helper()
	investigate := ModelReply("", "run_command", `{"command": "sh test.sh"}`, "search_files", `{"pattern": "area\\(\\)"}`)
	fix := func(w http.ResponseWriter, r *http.Request) {
		messages := JSONBody(r).Objects("messages")
		Contains(m.T, messages[2].Text("content"), "Exit code 1.\nFAIL: area 3 4 is 7")
		Contains(m.T, messages[3].Text("content"), "area.sh:1:")
		ModelReply("", "edit_file", `{"path": "area.sh", "old_text": "$1 + $2", "new_text": "$1 * $2"}`)(w, r)
	}
	model := NewPeer(m.T, ByTurn(investigate, fix, ModelReply("It added where it should multiply.")))
	origin = NewGitServer(m.T, failingRepository)
	github = NewPeer(m.T, Reply(http.StatusCreated, `{"number": 12, "html_url": "https://example.com/pull/12"}`))

	catalog := ModelYAML("m", "openai", model.URL) +
		CredentialYAML("git", origin.URL, GitToken) +
		CredentialYAML("hub", github.URL, "hub-token-3") +
		AgentYAML("mender", "workspaceCommands: true")
	name := m.Apply(catalog + WorkspaceSpec("ttlSeconds: 3600",
		CloneStep(""),
		"type: agent, agent: {name: mender, prompt: Make the tests pass.}",
		CommandStep("sh test.sh"),
		ApprovalStep,
		PushStep("mend/{{ run.id }}"),
		pullRequestStep,
	))
	return m.StartRun(name, `{}`), origin, github
}

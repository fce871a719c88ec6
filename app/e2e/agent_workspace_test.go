package e2e

import (
	"fmt"
	"testing"

	. "millrace/app/e2e/apptest"
)

const handStep = "type: agent, agent: {name: hand, prompt: Go.}"

func TestAnAgentHasOnlyTheToolsThatItsPermissionsGive(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	// Each of these is in the results only if one of the model's calls has reached its tool.
	const listed, read, wrote, ran, keptInside = "listed", `inside\n`, "Written.", "ran-2", "outside the workspace"
	for _, test := range []struct {
		permission    string
		want, wantNot []string
	}{
		{permission: "workspaceTools: false", wantNot: []string{listed, read, keptInside, wrote, ran}},
		{permission: "workspaceTools: true", want: []string{listed, read, keptInside}, wantNot: []string{wrote, ran}},
		{permission: "workspaceWrites: true", want: []string{listed, read, keptInside, wrote}, wantNot: []string{ran}},
		{permission: "workspaceCommands: true", want: []string{listed, read, keptInside, wrote, ran}},
	} {
		model := NewPeer(t,
			ModelReply("",
				"list_files", "{}",
				"read_file", `{"path": "f"}`,
				"write_file", `{"path": "g", "content": ""}`,
				"run_command", `{"command": "echo ran-$((1+1))"}`,
				"read_file", `{"path": "../sealed"}`,
			),
			ModelReply("Done."),
		)
		m.Apply(ModelYAML("m", "openai", model.URL) + AgentYAML("hand", test.permission))
		name := m.Apply(WorkspaceSpec("", CommandStep("echo inside > f; touch listed"), handStep))
		m.RunToCompletion(name, `{}`)

		model.Skip(1)
		results := model.Next().Text
		Contains(t, results, test.want...)
		NotContains(t, results, test.wantNot...)
	}
}

func TestAnAgentCannotOverwriteASecretWithItsMask(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t,
		ModelReply("", "read_file", `{"path": "f"}`, "write_file", `{"path": "f", "content": "k=[secret] more"}`),
		ModelReply("Done."),
	)
	m.SetSecret("KEY", "key-in-a-file")
	m.Apply(ModelYAML("m", "openai", model.URL) + AgentYAML("hand", "workspaceWrites: true"))
	name := m.Apply(WorkspaceSpec("", CommandStep("echo k={{ secret.KEY }} > f"), handStep, CommandStep("wc -c < f")))

	Contains(t, m.RunForResult(name, `{}`), `"stdout":"16\n"`)
	model.Skip(1)
	Contains(t, model.Next().Text, `k=[secret]\n`, "which must stay")
}

func TestAnAgentFixesAFailingTestAndOpensAPullRequest(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id, origin, github := StartRepairRun(m)
	approval := m.WaitForApproval(id)
	Contains(t, workspaceOf(m, id).Diff, "-  echo $(($1 + $2))\n+  echo $(($1 * $2))")
	Equal(t, origin.Sh("git branch --list 'mend/*'"), "")

	m.Decide(approval, true, "")
	Contains(t, m.WaitForResult(id), `"number":12,"url":"https://example.com/pull/12"`)
	Contains(t, origin.Sh("git show mend/"+id+":area.sh"), "$1 * $2")
	const pullRequest = `{"head":"mend/%s","base":"main","title":"Mend the area",` +
		`"body":"It added where it should multiply.","draft":false}`
	Equal(t, github.Next().Text, fmt.Sprintf(pullRequest, id))
	waitForRelease(m, id)
}

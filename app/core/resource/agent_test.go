package resource_test

import (
	"testing"

	"millrace/app/core/resource"
)

func TestAgentProblems(t *testing.T) {
	testSpecs(t, resource.KindAgent, []specTest{
		{`{}`, ""},
		{`{"tools": ["files/*"], "confirm": ["files/write"]}`, ""},
		{`{"tools": ["files/write"], "confirm": ["files/*"]}`, ""},
		{`{"workspaceTools": true, "confirm": ["workspace/*"]}`, ""},
		{`{"tools": ["files/read"], "confirm": ["mail/send"]}`, "confirm.0: is none of the agent's tools"},
		{`{"confirm": ["workspace/*"]}`, "confirm.0: is none of the agent's tools"},
		{`{"model_arguments": {"messages": []}}`, "model_arguments.messages: is set by Millrace"},
	})
}

func TestAgentsWorkspacePermissionIsTheHighestThatIsSet(t *testing.T) {
	for spec, want := range map[string]resource.Permission{
		`{}`:                       0,
		`{"workspaceTools": true}`: resource.Reads,
		`{"workspaceTools": true, "workspaceWrites": true}`:    resource.Writes,
		`{"workspaceTools": false, "workspaceCommands": true}`: resource.RunsCommands,
	} {
		if got := resource.NewAgent(resource.Stored{Spec: object(t, spec)}).Workspace; got != want {
			t.Errorf("%s: got %d, want %d", spec, got, want)
		}
	}
}

func TestCovers(t *testing.T) {
	tests := []struct {
		entry, tool string
		want        bool
	}{
		{"files/read", "files/read", true},
		{"files/*", "files/read", true},
		{"files/read", "files/write", false},
		{"files/*", "files2/read", false},
		{"files/read", "files/*", false},
	}
	for _, test := range tests {
		if got := resource.Covers(test.entry, test.tool); got != test.want {
			t.Errorf("Covers(%q, %q) = %t", test.entry, test.tool, got)
		}
	}
}

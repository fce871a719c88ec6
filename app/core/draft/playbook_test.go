package draft_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/draft"
	"millrace/app/core/graph"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
)

func playbookOf(s draft.State) resource.Playbook {
	return resource.NewPlaybook(s.Object().Object("spec"))
}

// tree writes a node as its id, followed by its children in brackets.
func tree(n *resource.Node) string {
	var children []string
	for _, child := range n.Children {
		children = append(children, tree(child))
	}
	return strings.TrimSuffix(n.ID+"("+strings.Join(children, " ")+")", "()")
}

func TestPlaybookEdits(t *testing.T) {
	add := func(kind, from, to string) draft.Edit {
		return draft.Edit{Op: draft.AddStep, Text: kind, Link: workflow.Link{From: from, To: to}}
	}
	s := draft.New(resource.KindPlaybook)
	for _, c := range []struct {
		edit draft.Edit
		want string
	}{
		{add("agent", "", ""), "agent"},
		{add("sequential", workflow.StartID, ""), "sequential(agent)"},
		{add("agent", "sequential", ""), "sequential(agent agent_2)"},
		{add("loop", "sequential", "agent"), "sequential(loop(agent) agent_2)"},
		{on(draft.Promote, "sequential", "", "agent_2"), "sequential(agent_2 loop(agent))"},
		{on(draft.RenameStep, "agent_2", "", "first"), "sequential(first loop(agent))"},
		{on(draft.DuplicateSteps, "loop agent", "", ""), "sequential(first loop(agent) loop_2(agent_2))"},
		{on(draft.DeleteSteps, "loop", "", ""), "sequential(first agent loop_2(agent_2))"},
		{link(draft.Connect, "loop_2", "", "first"), "sequential(agent loop_2(agent_2 first))"},
		{link(draft.Connect, workflow.StartID, "", "agent"), "agent(sequential(loop_2(agent_2 first)))"},
		{link(draft.Disconnect, "loop_2", "", "first"), "agent(sequential(loop_2(agent_2)))"},
	} {
		s = apply(t, s, c.edit)
		if got := tree(playbookOf(s).Root()); got != c.want {
			t.Fatalf("%+v gave %s, want %s", c.edit, got, c.want)
		}
	}
}

// drawNodeIDs picks two of a playbook's nodes, either of which may be the start.
func drawNodeIDs(t *rapid.T, s draft.State) (from, to string) {
	nodes := rapid.SampledFrom(graph.OfPlaybook(playbookOf(s)).Nodes)
	return nodes.Draw(t, "from").ID, nodes.Draw(t, "to").ID
}

func TestNoEditMakesAPlaybookAnythingButTrees(t *testing.T) {
	ops := rapid.SampledFrom([]draft.Op{
		draft.AddStep, draft.AddStep, draft.AddStep, draft.Connect, draft.Disconnect,
		draft.DeleteSteps, draft.DuplicateSteps, draft.RenameStep, draft.Promote, draft.Move,
	})
	rapid.Check(t, func(t *rapid.T) {
		s := draft.New(resource.KindPlaybook)
		for range 30 {
			from, to := drawNodeIDs(t, s)
			edit := draft.Edit{
				Text: rapid.SampledFrom([]string{"agent", "loop"}).Draw(t, "text"),
				Link: workflow.Link{From: from, To: to},
				Op:   ops.Draw(t, "op"),
			}
			if edit.Op != draft.AddStep {
				edit.Steps = []string{from, to}[:rapid.IntRange(1, 2).Draw(t, "selected")]
			}
			s, _, _ = s.Apply(edit) // An edit that is refused leaves the draft as it was.
			problems := problemsOf(s)
			if strings.Contains(problems, "flow.edges") || strings.Contains(problems, "already has") {
				t.Fatalf("%+v gave %s: %v", edit, s.Document, problems)
			}
		}
	})
}

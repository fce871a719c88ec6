package graph_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/graph"
	"millrace/app/core/workflow"
)

var exits = []workflow.Exit{workflow.Yes, workflow.No, workflow.Failure}

func randomGraph(t *rapid.T, cycles bool) *graph.Graph {
	g := graph.New()
	count := rapid.IntRange(1, 14).Draw(t, "nodes")
	for i := range count {
		var ports []graph.Port
		for _, exit := range exits[:rapid.IntRange(1, 3).Draw(t, "ports")] {
			ports = append(ports, graph.Port{Exit: exit})
		}
		g.Add(fmt.Sprint(i), ports)
	}
	for range rapid.IntRange(0, 2*count).Draw(t, "edges") {
		from := rapid.IntRange(0, count).Draw(t, "from")
		to := rapid.IntRange(1, count).Draw(t, "to")
		if cycles || from < to {
			port := rapid.SampledFrom(g.Nodes[from].Ports).Draw(t, "port")
			g.Connect(workflow.Link{From: g.Nodes[from].ID, Exit: port.Exit, To: g.Nodes[to].ID})
		}
	}
	return g
}

func TestNodesNeverOverlapAndPinnedOnesStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := randomGraph(t, true)
		pinned := rapid.IntRange(0, min(3, len(g.Nodes)-1)).Draw(t, "pinned")
		for i := range pinned {
			g.Pin(fmt.Sprint(i), float64(i*250), float64(i*40))
		}
		g.Arrange()
		for i, n := range g.Nodes {
			if i > 0 && i <= pinned && (n.X != (i-1)*250 || n.Y != (i-1)*40) {
				t.Fatalf("%s has moved to %v", n.ID, n.Box)
			}
			if j := slices.IndexFunc(g.Nodes[:i], func(other *graph.Node) bool { return n.Overlaps(other.Box, 8) }); j >= 0 {
				t.Fatalf("%s at %v touches %s at %v", n.ID, n.Box, g.Nodes[j].ID, g.Nodes[j].Box)
			}
		}
	})
}

func TestEdgesLeadRightAndRoundOtherNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := randomGraph(t, false)
		g.Arrange()
		for _, e := range g.Edges {
			if from, to := g.Node(e.From), g.Node(e.To); to.X <= from.X+from.Width {
				t.Fatalf("%v leads from %v back to %v", e.Link, from.Box, to.Box)
			}
			for _, n := range g.Nodes {
				if n.Overlaps(graph.Box{X: e.Middle.X, Y: e.Middle.Y}, 4) {
					t.Fatalf("%v runs through %s", e.Link, n.ID)
				}
			}
		}
	})
}

func TestThePathOfSuccessIsOneLine(t *testing.T) {
	g := graph.New()
	for _, id := range []string{"a", "handler", "b"} {
		g.Add(id, []graph.Port{{Exit: workflow.Success}, {Exit: workflow.Failure}})
	}
	g.Connect(workflow.Link{From: workflow.StartID, Exit: workflow.Success, To: "a"})
	g.Connect(workflow.Link{From: "a", Exit: workflow.Failure, To: "handler"})
	g.Connect(workflow.Link{From: "a", Exit: workflow.Success, To: "b"})
	g.Arrange()
	if g.Node("a").Y != 0 || g.Node("b").Y != 0 || g.Node("handler").Y <= 0 {
		t.Errorf("a %v, b %v, handler %v", g.Node("a").Box, g.Node("b").Box, g.Node("handler").Box)
	}
}

package draft

import (
	"millrace/app/core/graph"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// A workflow lays itself out until a step is moved. From then on, every step has a position.
const (
	// Move shifts steps by X and Y.
	Move Op = "move"
	// Arrange takes all positions away.
	Arrange Op = "arrange"
)

func position(x, y int) *value.Object {
	return value.NewObject("x", value.Int(min(max(x, -graph.Far), graph.Far)), "y", value.Int(min(max(y, -graph.Far), graph.Far)))
}

func (e *editor) graph() *graph.Graph {
	if e.isPlaybook() {
		return graph.OfPlaybook(e.playbook())
	}
	return graph.Of(e.compiled())
}

// pin stores where each step is drawn, after shift has had its say.
func (e *editor) pin(g *graph.Graph, shift func(n *graph.Node) (dx, dy int)) {
	steps, _ := stepsOf(e.spec)
	for _, step := range steps {
		n := g.Node(idOf(step))
		dx, dy := shift(n)
		step.Set("position", position(n.X+dx, n.Y+dy))
	}
}

func (e *editor) move() error {
	moved := map[string]int{}
	for _, id := range e.Steps {
		moved[id] = 1
	}
	e.pin(e.graph(), func(n *graph.Node) (int, int) { return moved[n.ID] * e.X, moved[n.ID] * e.Y })
	return nil
}

func (e *editor) arrange() error {
	steps, _ := stepsOf(e.spec)
	for _, step := range steps {
		step.Delete("position")
	}
	return nil
}

// makeRoom places a step that is about to be added: where it was dropped, or in a gap opened for it.
func (e *editor) makeRoom(g *graph.Graph, link workflow.Link, step *value.Object) {
	if !g.Pinned && !e.At {
		return
	}
	from, to, gap := g.Node(link.From), g.Node(link.To), 0
	if from != nil && to != nil && to.X > from.X {
		left := from.X + from.Width + from.Gap()
		gap = max(left+graph.NodeWidth+graph.ColumnGap-to.X, 0)
	}
	e.pin(g, func(n *graph.Node) (int, int) {
		if gap > 0 && n.X >= to.X {
			return gap, 0
		}
		return 0, 0
	})
	if e.At {
		step.Set("position", position(e.X, e.Y))
	}
}

// placeCopies puts them below all else, in the shape of their originals.
func (e *editor) placeCopies(g *graph.Graph, copies []*value.Object) {
	if !g.Pinned {
		return
	}
	left, right, top, bottom := graph.Far, -graph.Far, graph.Far, -graph.Far
	for _, id := range e.Steps {
		left, right, top = min(left, g.Node(id).X), max(right, g.Node(id).X), min(top, g.Node(id).Y)
	}
	for _, n := range g.Nodes {
		if n.X+n.Width > left && n.X < right+graph.NodeWidth {
			bottom = max(bottom, n.Y+n.Height)
		}
	}
	for i, id := range e.Steps {
		copies[i].Set("position", position(g.Node(id).X, g.Node(id).Y+bottom-top+2*graph.PortGap))
	}
}

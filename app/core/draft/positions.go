package draft

import (
	"millrace/app/core/graph"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The edits of positions. A workflow is laid out automatically until a step is moved. Then every step gets a position.
const (
	// Move shifts steps by X and Y.
	Move Op = "move"
	// Arrange takes all positions away.
	Arrange Op = "arrange"
)

// setPosition stores where a step is drawn, kept within the canvas.
func setPosition(step *value.Object, x, y int) {
	clamp := func(n int) value.Number { return value.Int(min(max(n, -graph.Far), graph.Far)) }
	step.Set("position", value.NewObject("x", clamp(x), "y", clamp(y)))
}

func (e *editor) graph() *graph.Graph {
	if isPlaybook(e.document) {
		return graph.OfPlaybook(e.playbook())
	}
	return graph.Of(compile(e.spec))
}

// pinAll stores where every step is drawn, with the nodes that moves accepts shifted by dx and dy.
func (e *editor) pinAll(g *graph.Graph, dx, dy int, moves func(*graph.Node) bool) {
	steps, _ := stepsOf(e.spec)
	for _, step := range steps {
		n := g.Node(idOf(step))
		if moves(n) {
			setPosition(step, n.X+dx, n.Y+dy)
		} else {
			setPosition(step, n.X, n.Y)
		}
	}
}

func (e *editor) move() error {
	selected := setOf(e.edit.Steps)
	e.pinAll(e.graph(), e.edit.X, e.edit.Y, func(n *graph.Node) bool { return selected[n.ID] })
	return nil
}

func (e *editor) arrange() error {
	steps, _ := stepsOf(e.spec)
	for _, step := range steps {
		step.Delete("position")
	}
	return nil
}

// placeNewStep opens a gap for a step that is about to be put into a link, and puts it where it was dropped, if it was.
func (e *editor) placeNewStep(g *graph.Graph, link workflow.Link, step *value.Object) {
	if !g.Pinned && !e.edit.At {
		return
	}
	from, to := g.Node(link.From), g.Node(link.To)
	shift := 0
	if from != nil && to != nil && to.X > from.X {
		left := from.X + from.Width + from.Gap()
		shift = max(left+graph.NodeWidth+graph.ColumnGap-to.X, 0)
	}
	e.pinAll(g, shift, 0, func(n *graph.Node) bool { return shift > 0 && n.X >= to.X })
	if e.edit.At {
		setPosition(step, e.edit.X, e.edit.Y)
	}
}

// placeCopies puts the copies of the edit's steps below everything in their columns, arranged like their originals.
func (e *editor) placeCopies(g *graph.Graph, copies []*value.Object) {
	if !g.Pinned {
		return
	}
	left, right := graph.Far, -graph.Far
	top, bottom := graph.Far, -graph.Far
	for _, id := range e.edit.Steps {
		n := g.Node(id)
		left = min(left, n.X)
		right = max(right, n.X)
		top = min(top, n.Y)
	}
	for _, n := range g.Nodes {
		if n.X+n.Width > left && n.X < right+graph.NodeWidth {
			bottom = max(bottom, n.Y+n.Height)
		}
	}
	shift := bottom - top + 2*graph.PortGap
	for i, id := range e.edit.Steps {
		n := g.Node(id)
		setPosition(copies[i], n.X, n.Y+shift)
	}
}

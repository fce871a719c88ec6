// Package graph decides where the nodes and edges of a drawing go. It is a pure
// function of the definition, so the editor, the run page and every reader agree.
package graph

import (
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The measures of a drawing, in CSS pixels.
const (
	NodeWidth  = 200
	StartWidth = 88
	// PortY is how far below a node's top its way in and its first port are.
	PortY = 28
	// PortGap is how much lower each further port is.
	PortGap = 24
	// ColumnGap leaves room for the ports' labels.
	ColumnGap = 120
	rowGap    = 36
	minHeight = 76
	// Far bounds a position, so that no sum of them overflows.
	Far = 10_000_000
)

// Graph is a drawing. Its first node is the start.
type Graph struct {
	Nodes []*Node
	Edges []*Edge
	// Pinned is set if any node has a position of its own.
	Pinned bool

	byID map[string]*Node
	// lanes has, for each y, the edges that run horizontally along it to get round other nodes.
	lanes map[int][]*Edge
}

// Node is a box with ports on its right.
type Node struct {
	ID    string
	Ports []Port
	Box

	// placed is set if the node is pinned, or has been given a place among pinned ones.
	placed  bool
	in, out []*Edge
	// rank is the node's column.
	rank int
}

// Box is a rectangle.
type Box struct{ X, Y, Width, Height int }

// Port is a way out of a node.
type Port struct {
	Exit  workflow.Exit
	Label string
	Used  bool
}

// Edge is a link between two nodes that exist.
type Edge struct {
	workflow.Link
	// Path is the data of an SVG path, and Middle is a point on it.
	Path   string
	Middle Point

	from, to *Node
	// port is the index of the port that the edge leaves by.
	port int
	// back is set if the edge closes a cycle.
	back bool
}

// Point is a place in the drawing.
type Point struct{ X, Y int }

// Of draws a workflow, which may have problems.
func Of(def *workflow.Definition) *Graph {
	g := New()
	for _, s := range def.Steps {
		var ports []Port
		for _, exit := range s.Exits() {
			ports = append(ports, Port{Exit: exit, Label: s.ExitLabel(exit)})
		}
		g.addAt(s.ID, ports, s.Spec.Object("position"))
	}
	for _, link := range def.Links() {
		// A link may leave by an exit that its step doesn't offer. Its port goes before the last, which is for errors.
		if n := g.byID[link.From]; n != nil && n.port(link.Exit) < 0 {
			port := Port{Exit: link.Exit, Label: def.Step(link.From).ExitLabel(link.Exit)}
			n.Ports = slices.Insert(n.Ports, len(n.Ports)-1, port)
		}
		g.Connect(link)
	}
	g.Arrange()
	return g
}

// New returns a drawing of the start alone.
func New() *Graph {
	g := &Graph{byID: map[string]*Node{}, lanes: map[int][]*Edge{}}
	g.Add(workflow.StartID, []Port{{Exit: workflow.Success}})
	return g
}

// Add adds a node. It reports false, and adds none, if the id is empty or taken.
func (g *Graph) Add(id string, ports []Port) bool {
	if id == "" || g.byID[id] != nil {
		return false
	}
	g.byID[id] = &Node{ID: id, Ports: ports}
	g.Nodes = append(g.Nodes, g.byID[id])
	return true
}

// addAt adds a node, and pins it if its spec has a position.
func (g *Graph) addAt(id string, ports []Port, position *value.Object) {
	added := g.Add(id, ports)
	if added && position.Len() > 0 {
		g.Pin(id, position.Float("x"), position.Float("y"))
	}
}

// Pin gives a node a position that Arrange leaves alone.
func (g *Graph) Pin(id string, x, y float64) {
	n := g.byID[id]
	n.X = int(min(max(x, -Far), Far))
	n.Y = int(min(max(y, -Far), Far))
	n.placed = true
	g.Pinned = true
}

// Connect adds an edge for a link, unless one of its ends doesn't exist or it leads to the start.
func (g *Graph) Connect(link workflow.Link) {
	from, to := g.byID[link.From], g.byID[link.To]
	if from == nil || to == nil || to == g.start() {
		return
	}
	e := &Edge{Link: link, from: from, to: to}
	g.Edges = append(g.Edges, e)
	from.out = append(from.out, e)
	to.in = append(to.in, e)
}

func (g *Graph) start() *Node { return g.Nodes[0] }

// Arrange places every node that isn't pinned, and routes the edges.
func (g *Graph) Arrange() {
	for _, n := range g.Nodes {
		n.Width = NodeWidth
		n.Height = max(minHeight, PortY+PortGap*len(n.Ports))
		for _, e := range n.out {
			e.port = n.port(e.Exit)
			n.Ports[e.port].Used = true
		}
		slices.SortStableFunc(n.out, func(a, b *Edge) int { return a.port - b.port })
	}
	g.start().Width = StartWidth
	g.start().Height = 2 * PortY
	order := g.rank()
	if g.Pinned {
		placeAmongPinned(order)
	} else {
		placeInColumns(order)
	}
	for _, e := range g.Edges {
		g.route(e)
	}
}

// Node returns the node with an id, or nil.
func (g *Graph) Node(id string) *Node { return g.byID[id] }

// Gap returns the room after a node. The start's port has no label to leave room for.
func (n *Node) Gap() int {
	if n.ID == workflow.StartID {
		return ColumnGap / 2
	}
	return ColumnGap
}

func (n *Node) port(exit workflow.Exit) int {
	return slices.IndexFunc(n.Ports, func(p Port) bool { return p.Exit == exit })
}

func (b Box) right() int  { return b.X + b.Width }
func (b Box) bottom() int { return b.Y + b.Height }

// Overlaps reports whether two boxes come closer than margin.
func (b Box) Overlaps(other Box, margin int) bool {
	return b.X < other.right()+margin && other.X < b.right()+margin &&
		b.Y < other.bottom()+margin && other.Y < b.bottom()+margin
}

func (e *Edge) start() Point { return Point{X: e.from.right(), Y: e.from.Y + PortY + PortGap*e.port} }
func (e *Edge) end() Point   { return Point{X: e.to.X, Y: e.to.Y + PortY} }

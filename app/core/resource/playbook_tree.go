package resource

import (
	"cmp"
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Playbook is a tree of agents. In a draft it may be several trees, or have no node at all.
type Playbook struct {
	Nodes []*Node
}

// Node is an agent in a playbook, or a sequence, a parallel group or a loop of other nodes.
type Node struct {
	ID, Type, Agent, Label, Description string
	// Index is the node's place in the spec's list of nodes, and Spec is that item.
	Index    int
	Spec     *value.Object
	Parent   *Node
	Children []*Node
	// MaxIterations and ExitWhen end a loop. ExitWhen may be nil.
	MaxIterations int
	ExitWhen      *template.Template
}

// NewPlaybook reads a checked spec. It leaves out each edge that would give a node a second parent or close a cycle.
func NewPlaybook(spec *value.Object) Playbook {
	var p Playbook
	flow := spec.Object("flow")
	for i, node := range flow.Objects("nodes") {
		p.Nodes = append(p.Nodes, newNode(i, node))
	}
	for _, edge := range flow.Objects("edges") {
		from := p.Node(edge.Text("source"))
		to := p.Node(edge.Text("target"))
		if from == nil || to == nil || to.Parent != nil || from.IsUnder(to) {
			continue
		}
		to.Parent = from
		from.Children = append(from.Children, to)
	}
	return p
}

func newNode(index int, spec *value.Object) *Node {
	filled := field.WithDefaults(NodeFields, spec)
	n := &Node{
		ID:            filled.Text("id"),
		Type:          filled.Text("type"),
		Agent:         filled.Text("ref"),
		Label:         filled.Text("label"),
		Description:   filled.Text("description"),
		Index:         index,
		Spec:          spec,
		MaxIterations: int(filled.Float("maxIterations")),
	}
	if filled.Has("exitWhen") {
		n.ExitWhen, _ = template.ParseCondition(filled.Text("exitWhen")) // Node.check reports the error.
	}
	return n
}

// Node returns the first node with the given id, or nil.
func (p Playbook) Node(id string) *Node {
	return p.first(func(n *Node) bool { return n.ID == id })
}

// Root returns the node that answers unless a step names another, or nil if there are no nodes.
// If a draft has several nodes without a parent, one that has children is preferred.
func (p Playbook) Root() *Node {
	if root := p.first(func(n *Node) bool { return n.Parent == nil && n.Children != nil }); root != nil {
		return root
	}
	return p.first(func(n *Node) bool { return n.Parent == nil })
}

func (p Playbook) first(matches func(*Node) bool) *Node {
	if i := slices.IndexFunc(p.Nodes, matches); i >= 0 {
		return p.Nodes[i]
	}
	return nil
}

// IsUnder reports whether n is the other node, or below it.
func (n *Node) IsUnder(other *Node) bool { return n != nil && (n == other || n.Parent.IsUnder(other)) }

// Name returns what the pages and messages call the node.
func (n *Node) Name() string { return cmp.Or(n.Label, n.Agent, n.ID) }

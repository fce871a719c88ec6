package resource

import (
	"cmp"
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// MaxNodes bounds a playbook.
const MaxNodes = 100

// The types of node.
const (
	AgentNode  = "agent"
	Sequential = "sequential"
	Parallel   = "parallel"
	Loop       = "loop"
)

// Playbook is a tree of agents. In a draft it may be several, or have no node at all.
type Playbook struct {
	Nodes []*Node
}

// Node is a place in a playbook.
type Node struct {
	ID, Type, Agent, Label, Description string
	// Index is its place in the declared order, and Spec what stands there.
	Index    int
	Spec     *value.Object
	Parent   *Node
	Children []*Node
	// MaxIterations and ExitWhen, which may be nil, end a loop.
	MaxIterations int
	ExitWhen      *template.Template
}

// NodeID is what a node may be called.
var NodeID = field.NewPattern(`[\w.:-]{1,64}`, "up to 64 letters, digits, _, -, . and :")

// NodeFields declares a node.
var NodeFields = []field.Field{
	{Name: "id", Required: true, Pattern: NodeID, Form: field.Form{Group: field.Drawn}, Help: "Give the node an id."},
	{Name: "type", Kind: field.Choice, Options: []string{AgentNode, Sequential, Parallel, Loop}, Default: AgentNode, Form: field.Form{Group: field.Drawn}},
	{Name: "ref", Ref: KindAgent, Form: field.Form{Label: "Agent", Applies: field.When("type", "", AgentNode)}, Help: "The Agent that answers here."},
	{Name: "label", Pattern: oneLine, Help: "What the canvas calls it."},
	{Name: "description", Form: field.Form{Long: true}, Help: "What an agent above it reads, to decide whether to hand off."},
	{Name: "maxIterations", Kind: field.Integer, Default: value.Int(5), Min: 1, Max: 1000, Form: field.Form{Label: "Rounds at most", Applies: field.When("type", Loop)}},
	{Name: "exitWhen", Form: field.Form{Label: "Stop when", Example: "review == APPROVED", Applies: field.When("type", Loop)}, Help: "A condition on output keys, tested after each round."},
	{Name: "position", Form: field.Form{Group: field.Drawn}, Kind: field.Object, Fields: []field.Field{{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number}}},
}

var edgeFields = []field.Field{
	{Name: "source", Required: true, Help: "Name the parent node."},
	{Name: "target", Required: true, Help: "Name the child node."},
}

var playbookFields = []field.Field{
	{Name: "flow", Kind: field.Object, Required: true, Form: field.Form{Group: field.Drawn}, Help: "List the playbook's nodes.", Fields: []field.Field{
		{Name: "nodes", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: NodeFields}, Required: true, Help: "List the playbook's nodes."},
		{Name: "edges", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: edgeFields}},
	}},
}

var nodesPath = problem.Path{"flow", "nodes"}

func checkPlaybook(raw any, check field.Checker) *value.Object {
	spec := check.Object(playbookFields, raw, nil)
	flow := spec.Object("flow")
	if count := len(flow.List("nodes")); flow.Has("nodes") && (count == 0 || count > MaxNodes) {
		check.Errorf(nodesPath, "must have from 1 to %d nodes", MaxNodes)
		return spec
	}
	p := NewPlaybook(spec)
	p.checkEdges(flow, check)
	for _, n := range p.Nodes {
		at := nodesPath.Index(n.Index)
		if n.ID != "" && p.Node(n.ID) != n {
			check.Errorf(at.Key("id"), "another node already has the id %q", n.ID)
		} else if n.Parent == nil && n != p.Root() {
			check.Errorf(at, "must be in the tree: lead an edge to it, since %q is the root already", p.Root().Name())
		}
		n.check(at, check)
	}
	return spec
}

func (p Playbook) checkEdges(flow *value.Object, check field.Checker) {
	var ids, led []string
	for _, n := range p.Nodes {
		ids = append(ids, n.ID)
	}
	for i, edge := range flow.Objects("edges") {
		at := problem.Path{"flow", "edges"}.Index(i)
		for end, id := range edge.All() {
			if id := value.Text(id); !slices.Contains(ids, id) {
				check.Errorf(at.Key(end), "there is no node %q%s", id, problem.Suggest(id, ids))
			}
		}
		from, to := p.Node(edge.Text("source")), p.Node(edge.Text("target"))
		if from != nil && to != nil && (to.Parent != from || slices.Contains(led, to.ID)) {
			check.Errorf(at, "must leave the flow a tree, with one edge into %q and no cycle; to repeat nodes, put them under a loop", to.ID)
		}
		led = append(led, edge.Text("target"))
	}
}

func (n *Node) check(at problem.Path, check field.Checker) {
	for _, f := range NodeFields {
		if f.Applies != nil && n.Spec.Has(f.Name) && !f.Applies(n.Spec) {
			check.Errorf(at.Key(f.Name), "means nothing on a node of the type %s; remove it", n.Type)
		}
	}
	if n.Type == AgentNode && n.Agent == "" {
		check.Errorf(at.Key("ref"), "is required. Name the Agent.")
	} else if n.Type != AgentNode && n.Children == nil {
		check.Errorf(at, "must have children to run: lead an edge from it")
	}
	if _, err := template.ParseCondition(n.Spec.Text("exitWhen")); n.Spec.Has("exitWhen") && err != nil {
		check.Errorf(at.Key("exitWhen"), "must be a condition such as review == APPROVED, with a text of several words in quotes: %v", err)
	}
}

// NewPlaybook reads a checked spec. It leaves out the edges that would make anything but trees.
func NewPlaybook(spec *value.Object) (p Playbook) {
	for i, raw := range spec.Object("flow").Objects("nodes") {
		o := field.WithDefaults(NodeFields, raw)
		n := &Node{
			ID: o.Text("id"), Type: o.Text("type"), Agent: o.Text("ref"), Label: o.Text("label"), Description: o.Text("description"),
			Index: i, Spec: raw, MaxIterations: int(o.Float("maxIterations")),
		}
		if o.Has("exitWhen") {
			n.ExitWhen, _ = template.ParseCondition(o.Text("exitWhen")) // The check reports it.
		}
		p.Nodes = append(p.Nodes, n)
	}
	for _, edge := range spec.Object("flow").Objects("edges") {
		if from, to := p.Node(edge.Text("source")), p.Node(edge.Text("target")); from != nil && to != nil && to.Parent == nil && !from.IsUnder(to) {
			to.Parent, from.Children = from, append(from.Children, to)
		}
	}
	return p
}

// Node returns the one with an id, or nil.
func (p Playbook) Node(id string) *Node {
	return p.first(func(n *Node) bool { return n.ID == id })
}

// Root is the node that answers unless a step names another; nil if there is no node.
func (p Playbook) Root() *Node {
	return cmp.Or(p.first(func(n *Node) bool { return n.Parent == nil && n.Children != nil }), p.first(func(n *Node) bool { return n.Parent == nil }))
}

func (p Playbook) first(wanted func(*Node) bool) *Node {
	if i := slices.IndexFunc(p.Nodes, wanted); i >= 0 {
		return p.Nodes[i]
	}
	return nil
}

// IsUnder reports whether n is the other node, or below it.
func (n *Node) IsUnder(other *Node) bool { return n != nil && (n == other || n.Parent.IsUnder(other)) }

// Name is what people call the node.
func (n *Node) Name() string { return cmp.Or(n.Label, n.Agent, n.ID) }

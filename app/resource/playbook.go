package resource

import (
	"slices"

	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/value"
)

// Playbook is a tree of agents.
type Playbook struct {
	Nodes []Node
}

// Node is one agent's place in a playbook. The root has no parent.
type Node struct {
	ID, Agent, Parent string
}

var nodeFields = []field.Field{
	{Name: "id", Required: true, Help: "Give the node an id."},
	{Name: "type", Kind: field.Choice, Options: []string{"agent"}, Default: "agent"},
	{Name: "ref", Required: true, Ref: KindAgent, Form: field.Form{Label: "Agent"}, Help: "Name the Agent."},
	{Name: "label"},
	{Name: "description"},
	{Name: "position", Form: field.Form{Group: field.Drawn}, Kind: field.Object, Fields: []field.Field{{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number}}},
}

var edgeFields = []field.Field{
	{Name: "source", Required: true, Help: "Name the parent node."},
	{Name: "target", Required: true, Help: "Name the child node."},
}

var playbookFields = []field.Field{
	{Name: "flow", Kind: field.Object, Required: true, Help: "List the playbook's nodes.", Fields: []field.Field{
		{Name: "nodes", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: nodeFields}, Required: true, Help: "List the playbook's nodes."},
		{Name: "edges", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: edgeFields}},
	}},
}

func checkPlaybook(raw any, check field.Checker) *value.Object {
	spec := check.Object(playbookFields, raw, nil)
	flow := spec.Object("flow")
	var ids []string
	for i, node := range flow.Objects("nodes") {
		id := node.Text("id")
		if id != "" && slices.Contains(ids, id) {
			check.Errorf(problem.Path{"flow", "nodes"}.Index(i).Key("id"), "another node already has the id %q", id)
		}
		ids = append(ids, id)
	}
	for i, edge := range flow.Objects("edges") {
		for end, id := range edge.All() {
			if id := value.Text(id); !slices.Contains(ids, id) {
				check.Errorf(problem.Path{"flow", "edges"}.Index(i).Key(end), "there is no node %q%s", id, problem.Suggest(id, ids))
			}
		}
	}
	if !check.Failed() && (len(flow.List("edges")) != len(ids)-1 || !NewPlaybook(spec).isConnected()) {
		check.Errorf(problem.Path{"flow"}, "must be a tree: one root node, and exactly one edge into each of the others, with no cycle")
	}
	return spec
}

// NewPlaybook reads a stored spec.
func NewPlaybook(spec *value.Object) Playbook {
	flow := spec.Object("flow")
	parents := map[string]string{}
	for _, edge := range flow.Objects("edges") {
		parents[edge.Text("target")] = edge.Text("source")
	}
	var p Playbook
	for _, node := range flow.Objects("nodes") {
		p.Nodes = append(p.Nodes, Node{ID: node.Text("id"), Agent: node.Text("ref"), Parent: parents[node.Text("id")]})
	}
	return p
}

// Root is the node that answers unless a step names another.
func (p Playbook) Root() Node {
	for _, node := range p.Nodes {
		if node.Parent == "" {
			return node
		}
	}
	return Node{}
}

func (p Playbook) isConnected() bool {
	children := map[string][]string{}
	for _, node := range p.Nodes {
		children[node.Parent] = append(children[node.Parent], node.ID)
	}
	if len(children[""]) != 1 {
		return false
	}
	reached := children[""]
	for i := 0; i < len(reached); i++ {
		reached = append(reached, children[reached[i]]...)
	}
	return len(reached) == len(p.Nodes)
}

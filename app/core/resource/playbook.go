package resource

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// KindPlaybook is the name of the kind that NewPlaybook reads.
const KindPlaybook = "Playbook"

var playbookKind = &Kind{
	Name:              KindPlaybook,
	Noun:              "playbook",
	Fields:            playbookFields,
	Check:             checkPlaybook,
	Summary:           summarizePlaybook,
	EmptySpec:         func() *value.Object { return value.NewObject("flow", value.NewObject("nodes", []any{})) },
	DescribesToModels: true,
	Pages: Pages{
		Path:           "/playbooks",
		MenuOrder:      3,
		Singular:       "playbook",
		Plural:         "Playbooks",
		Icon:           "book-open",
		About:          "A tree of agents that a workflow asks in one step.",
		EmptyHint:      "Create an agent first, then make it the root of a playbook.",
		SummaryHeading: "Agents",
		HasCanvas:      true,
	},
}

// MaxNodes is the most nodes that a playbook may have.
const MaxNodes = 100

// These are the types that a node may have.
const (
	AgentNode  = "agent"
	Sequential = "sequential"
	Parallel   = "parallel"
	Loop       = "loop"
)

// NodeID matches the ids that a node may have.
var NodeID = field.NewPattern(`[\w.:-]{1,64}`, "up to 64 letters, digits, _, -, . and :")

// NodeFields declares a node.
var NodeFields = []field.Field{
	{Name: "id", Required: true, Pattern: NodeID, Form: field.Form{Group: field.OnCanvas}, Help: "Give the node an id."},
	{
		Name: "type", Kind: field.Choice, Options: []string{AgentNode, Sequential, Parallel, Loop}, Default: AgentNode,
		Form: field.Form{Group: field.OnCanvas},
	},
	{
		Name: "ref", Ref: KindAgent, Form: field.Form{Label: "Agent", Applies: field.When("type", "", AgentNode)},
		Help: "The Agent that answers here.",
	},
	{Name: "label", Pattern: oneLine, Help: "What the canvas calls it."},
	{Name: "description", Form: field.Form{Multiline: true}, Help: "What an agent above it reads, to decide whether to hand off."},
	{
		Name: "maxIterations", Kind: field.Integer, Default: value.Int(5), Min: 1, Max: 1000,
		Form: field.Form{Label: "Rounds at most", Applies: field.When("type", Loop)},
	},
	{
		Name: "exitWhen",
		Form: field.Form{Label: "Stop when", Example: "review == APPROVED", Applies: field.When("type", Loop)},
		Help: "A condition on output keys, tested after each round.",
	},
	{
		Name: "position", Kind: field.Object, Form: field.Form{Group: field.OnCanvas},
		Fields: []field.Field{{Name: "x", Kind: field.Number}, {Name: "y", Kind: field.Number}},
	},
}

var edgeFields = []field.Field{
	{Name: "source", Required: true, Help: "Name the parent node."},
	{Name: "target", Required: true, Help: "Name the child node."},
}

var flowFields = []field.Field{
	{
		Name: "nodes", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: NodeFields}, Required: true,
		Help: "List the playbook's nodes.",
	},
	{Name: "edges", Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: edgeFields}},
}

var playbookFields = []field.Field{
	{
		Name: "flow", Kind: field.Object, Fields: flowFields, Required: true, Form: field.Form{Group: field.OnCanvas},
		Help: "List the playbook's nodes.",
	},
}

func checkPlaybook(r *Resource, check field.Checker) {
	nodesPath := problem.Path{"flow", "nodes"}
	flow := r.Spec.Object("flow")
	if count := len(flow.List("nodes")); flow.Has("nodes") && (count == 0 || count > MaxNodes) {
		check.Errorf(nodesPath, "must have from 1 to %d nodes", MaxNodes)
		return
	}
	p := NewPlaybook(r.Spec)
	p.checkEdges(flow.Objects("edges"), check)
	for _, n := range p.Nodes {
		at := nodesPath.Index(n.Index)
		if n.ID != "" && p.Node(n.ID) != n {
			check.Errorf(at.Key("id"), "another node already has the id %q", n.ID)
		} else if n.Parent == nil && n != p.Root() {
			check.Errorf(at, "must be in the tree: lead an edge to it, since %q is the root already", p.Root().Name())
		}
		n.check(at, check)
	}
}

// checkEdges reports the edges that NewPlaybook has left out of the tree.
func (p Playbook) checkEdges(edges []*value.Object, check field.Checker) {
	var ids []string
	for _, n := range p.Nodes {
		ids = append(ids, n.ID)
	}
	isTarget := map[string]bool{}
	for i, edge := range edges {
		at := problem.Path{"flow", "edges"}.Index(i)
		for _, end := range edge.Keys() {
			if id := edge.Text(end); !slices.Contains(ids, id) {
				check.Errorf(at.Key(end), "there is no node %q%s", id, problem.Suggest(id, ids))
			}
		}
		from := p.Node(edge.Text("source"))
		to := p.Node(edge.Text("target"))
		if from != nil && to != nil && (to.Parent != from || isTarget[to.ID]) {
			check.Errorf(at, "must leave the flow a tree, with one edge into %q and no cycle; "+
				"to repeat nodes, put them under a loop", to.ID)
		}
		isTarget[edge.Text("target")] = true
	}
}

func (n *Node) check(at problem.Path, check field.Checker) {
	for _, name := range inapplicableFields(NodeFields, n.Spec) {
		check.Errorf(at.Key(name), "means nothing on a node of the type %s; remove it", n.Type)
	}
	if n.Type == AgentNode && n.Agent == "" {
		check.Errorf(at.Key("ref"), "is required. Name the Agent.")
	}
	if n.Type != AgentNode && n.Children == nil {
		check.Errorf(at, "must have children to run: lead an edge from it")
	}
	if !n.Spec.Has("exitWhen") {
		return
	}
	if _, err := template.ParseCondition(n.Spec.Text("exitWhen")); err != nil {
		check.Errorf(at.Key("exitWhen"),
			"must be a condition such as review == APPROVED, with a text of several words in quotes: %v", err)
	}
}

func summarizePlaybook(spec *value.Object) string {
	var agents []string
	for _, node := range NewPlaybook(spec).Nodes {
		if node.Agent != "" {
			agents = append(agents, node.Agent)
		}
	}
	return value.Shorten(strings.Join(agents, ", "), maxSummary)
}

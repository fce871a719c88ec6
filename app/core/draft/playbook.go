package draft

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Promote moves the child whose id is Text one place up among its node's.
const Promote Op = "promote"

// A playbook takes the edits of a workflow's canvas, with nodes for steps. Its edges always make trees.
var playbookOps = map[Op]func(*editor) error{
	AddStep: (*editor).addNode, DeleteSteps: (*editor).deleteNodes, DuplicateSteps: (*editor).duplicateNodes, RenameStep: (*editor).renameNode,
	Connect: (*editor).adopt, Disconnect: (*editor).disown, Promote: (*editor).promote,
	Set: (*editor).set, Append: (*editor).append, Remove: (*editor).remove, Move: (*editor).move, Arrange: (*editor).arrange,
}

func isPlaybook(document *value.Object) bool { return document.Text("kind") == resource.KindPlaybook }

func (e *editor) isPlaybook() bool { return isPlaybook(e.document) }

func (e *editor) playbook() resource.Playbook { return resource.NewPlaybook(e.spec) }

func (e *editor) edges() []any { return e.spec.Object("flow").List("edges") }

// edgeInto is the place of a node's one edge; -1 if it has none.
func (e *editor) edgeInto(id string) int {
	return slices.IndexFunc(e.spec.Object("flow").Objects("edges"), func(edge *value.Object) bool { return edge.Text("target") == id })
}

// hang puts nodes under a parent, at a place among the edges or with -1 last. The start takes no edge.
func (e *editor) hang(parent string, at int, children ...string) {
	var added []any
	for _, child := range children {
		if stepIn(e.spec, parent) != nil {
			added = append(added, value.NewObject("source", parent, "target", child))
		}
	}
	if at < 0 {
		at = len(e.edges())
	}
	e.setEdges(slices.Insert(e.edges(), min(at, len(e.edges())), added...))
}

// unhang returns the place that the node's edge had.
func (e *editor) unhang(id string) int {
	at := e.edgeInto(id)
	if at >= 0 {
		e.setEdges(slices.Delete(e.edges(), at, at+1))
	}
	return at
}

func (e *editor) setEdges(edges []any) {
	if e.spec.Object("flow").Set("edges", edges); len(edges) == 0 {
		e.spec.Object("flow").Delete("edges")
	}
}

func (e *editor) insertNode(stem string, node *value.Object) (id string, _ error) {
	flow := e.spec.Object("flow")
	if len(flow.List("nodes")) >= resource.MaxNodes {
		return "", refuse("A playbook may have %d nodes.", resource.MaxNodes)
	}
	id = unused(stem, e.isTaken)
	node.Set("id", id)
	sortLike(resource.NodeFields, node)
	flow.Set("nodes", append(flow.List("nodes"), node))
	e.Select = append(e.Select, id)
	return id, nil
}

// addNode puts one that is added at the start above the root.
func (e *editor) addNode() error {
	types, _ := field.Find(resource.NodeFields, "type")
	if !slices.Contains(types.Options, e.Text) {
		return errGone
	}
	link, node := e.Link, value.NewObject("type", e.Text)
	if p := e.playbook(); link.From == workflow.StartID && p.Root() != nil {
		link.To = p.Root().ID
	} else if below := p.Node(link.To); below != nil && below.Parent != p.Node(link.From) {
		return errGone
	}
	e.makeRoom(e.graph(), link, node)
	id, err := e.insertNode(e.Text, node)
	if e.hang(link.From, e.unhang(link.To), id); e.isTaken(link.To) {
		e.hang(id, -1, link.To)
	}
	return err
}

// deleteNodes lets a node's children take its place.
func (e *editor) deleteNodes() error {
	for _, id := range e.Steps {
		n := e.playbook().Node(id)
		if n == nil {
			return errGone
		}
		var children []string
		for _, child := range n.Children {
			children = append(children, child.ID)
			e.unhang(child.ID)
		}
		if n.Parent != nil {
			e.hang(n.Parent.ID, e.unhang(id), children...)
		}
		e.spec.Object("flow").Set("nodes", slices.Delete(e.spec.Object("flow").List("nodes"), n.Index, n.Index+1))
	}
	return nil
}

func (e *editor) duplicateNodes() (err error) {
	p, g, ids := e.playbook(), e.graph(), map[string]string{}
	var copies []*value.Object
	for _, id := range e.Steps {
		copies = append(copies, stepIn(e.spec, id).Without("position"))
		if ids[id], err = e.insertNode(stemOf(id), copies[len(copies)-1]); err != nil {
			return err
		}
	}
	for _, parent := range p.Nodes {
		for _, child := range parent.Children {
			if ids[child.ID] != "" {
				e.hang(cmp.Or(ids[parent.ID], parent.ID), -1, ids[child.ID])
			}
		}
	}
	e.placeCopies(g, copies)
	return nil
}

func (e *editor) renameNode() error {
	node, err := e.step()
	from, to := idOf(node), strings.TrimSpace(e.Text)
	switch {
	case err != nil || from == to:
		return err
	case !resource.NodeID.MatchString(to) || e.isTaken(to):
		return refuse("Use an id that no other node has, of %s.", resource.NodeID.Rule)
	}
	e.rename(node, to)
	return nil
}

// adopt moves a node from wherever it hung. The start makes it the root, above the one before.
func (e *editor) adopt() error {
	p := e.playbook()
	switch parent, child, root := p.Node(e.Link.From), p.Node(e.Link.To), p.Root(); {
	case child == nil || parent == nil && e.Link.From != workflow.StartID:
		return errGone
	case parent.IsUnder(child):
		return refuse("That would put %q under itself. To repeat nodes, put them under a loop.", child.Name())
	case parent == nil && child != root:
		e.unhang(child.ID)
		e.hang(child.ID, -1, root.ID)
	case parent != child.Parent:
		e.unhang(child.ID)
		e.hang(parent.ID, -1, child.ID)
	}
	return nil
}

func (e *editor) disown() error {
	if child := e.playbook().Node(e.Link.To); child == nil || child.Parent != e.playbook().Node(e.Link.From) {
		return errGone
	}
	if e.Link.From == workflow.StartID {
		return refuse("A playbook always starts at its root. To change that, connect the start to another node.")
	}
	e.unhang(e.Link.To)
	return nil
}

func (e *editor) promote() error {
	node, err := e.step()
	if err != nil {
		return err
	}
	children := e.playbook().Node(idOf(node)).Children
	i := slices.IndexFunc(children, func(child *resource.Node) bool { return child.ID == e.CurrentID(nil, e.Text) })
	if i < 0 {
		return errGone
	}
	if i == 0 {
		return nil
	}
	edges, upper, lower := e.edges(), e.edgeInto(children[i-1].ID), e.edgeInto(children[i].ID)
	edges[upper], edges[lower] = edges[lower], edges[upper]
	return nil
}

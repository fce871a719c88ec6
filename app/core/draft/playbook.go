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

// Promote moves the child whose id is Text one place up among the children of a playbook's node.
const Promote Op = "promote"

// playbookOps implements the edits of a playbook, with nodes for steps. After any of them, its edges still make trees.
var playbookOps = map[Op]func(*editor) error{
	Set:            (*editor).set,
	Append:         (*editor).appendRow,
	Remove:         (*editor).removeRow,
	AddStep:        (*editor).addNode,
	DeleteSteps:    (*editor).deleteNodes,
	DuplicateSteps: (*editor).duplicateNodes,
	RenameStep:     (*editor).renameNode,
	Connect:        (*editor).connectNode,
	Disconnect:     (*editor).disconnectNode,
	Promote:        (*editor).promoteNode,
	Move:           (*editor).move,
	Arrange:        (*editor).arrange,
}

// noEdge is the index of an edge that doesn't exist. Edges that are inserted there go last.
const noEdge = -1

func (e *editor) playbook() resource.Playbook { return resource.NewPlaybook(e.spec) }

func (e *editor) flow() *value.Object { return e.spec.Object("flow") }

// edgeInto returns the index of the edge from a node's parent, or noEdge.
func (e *editor) edgeInto(id string) int {
	return slices.IndexFunc(e.flow().Objects("edges"), func(edge *value.Object) bool { return edge.Text("target") == id })
}

// attach puts nodes under a parent, by inserting edges at an index. The order of the edges is that of the children.
// If the parent is not a node, as the start isn't, it adds none.
func (e *editor) attach(parent string, index int, children ...string) {
	var added []any
	if e.hasStep(parent) {
		for _, child := range children {
			added = append(added, value.NewObject("source", parent, "target", child))
		}
	}
	edges := e.flow().List("edges")
	if index == noEdge || index > len(edges) {
		index = len(edges)
	}
	e.setEdges(slices.Insert(edges, index, added...))
}

// detach removes the edge from a node's parent, and returns the index that it had.
func (e *editor) detach(id string) int {
	index := e.edgeInto(id)
	if index != noEdge {
		e.setEdges(slices.Delete(e.flow().List("edges"), index, index+1))
	}
	return index
}

func (e *editor) setEdges(edges []any) {
	if len(edges) == 0 {
		e.flow().Delete("edges")
		return
	}
	e.flow().Set("edges", edges)
}

// insertNode adds a node to the flow, and returns the id that it made for it from the stem.
func (e *editor) insertNode(stem string, node *value.Object) (string, error) {
	nodes := e.flow().List("nodes")
	if len(nodes) >= resource.MaxNodes {
		return "", invalidf("A playbook may have %d nodes.", resource.MaxNodes)
	}
	id := uniqueName(stem, e.hasStep)
	node.Set("id", id)
	sortMembers(resource.NodeFields, node)
	e.flow().Set("nodes", append(nodes, node))
	e.result.Select = append(e.result.Select, id)
	return id, nil
}

// addNode adds a node under the link's start, and above its end if it has one. At the start, it becomes the root.
func (e *editor) addNode() error {
	nodeType := e.edit.Text
	typeField, _ := field.Find(resource.NodeFields, "type")
	if !slices.Contains(typeField.Options, nodeType) {
		return errGone
	}
	link := e.edit.Link
	p := e.playbook()
	if link.From == workflow.StartID && p.Root() != nil {
		link.To = p.Root().ID
	} else if below := p.Node(link.To); below != nil && below.Parent != p.Node(link.From) {
		return errGone
	}
	node := value.NewObject("type", nodeType)
	e.placeNewStep(e.graph(), link, node)
	id, err := e.insertNode(nodeType, node)
	if err != nil {
		return err
	}
	index := e.detach(link.To)
	e.attach(link.From, index, id)
	if e.hasStep(link.To) {
		e.attach(id, noEdge, link.To)
	}
	return nil
}

// deleteNodes deletes nodes, and lets the children of each take its place.
func (e *editor) deleteNodes() error {
	for _, id := range e.edit.Steps {
		node := e.playbook().Node(id)
		if node == nil {
			return errGone
		}
		var children []string
		for _, child := range node.Children {
			children = append(children, child.ID)
			e.detach(child.ID)
		}
		if node.Parent != nil {
			index := e.detach(id)
			e.attach(node.Parent.ID, index, children...)
		}
		e.flow().Set("nodes", slices.Delete(e.flow().List("nodes"), node.Index, node.Index+1))
	}
	return nil
}

// duplicateNodes puts each copy under the copy of its original's parent, or else under that parent itself.
func (e *editor) duplicateNodes() error {
	before := e.playbook()
	drawn := e.graph()
	copyIDs := map[string]string{}
	var copies []*value.Object
	for _, id := range e.edit.Steps {
		node := findStep(e.spec, id).Without("position")
		copyID, err := e.insertNode(stemOf(id), node)
		if err != nil {
			return err
		}
		copyIDs[id] = copyID
		copies = append(copies, node)
	}
	for _, parent := range before.Nodes {
		for _, child := range parent.Children {
			if copyID, ok := copyIDs[child.ID]; ok {
				e.attach(cmp.Or(copyIDs[parent.ID], parent.ID), noEdge, copyID)
			}
		}
	}
	e.placeCopies(drawn, copies)
	return nil
}

func (e *editor) renameNode() error {
	node, err := e.onlyStep()
	if err != nil {
		return err
	}
	from, to := idOf(node), strings.TrimSpace(e.edit.Text)
	if from == to {
		return nil
	}
	if !resource.NodeID.MatchString(to) || e.hasStep(to) {
		return invalidf("Use an id that no other node has, of %s.", resource.NodeID.Rule)
	}
	e.rename(from, to)
	return nil
}

// connectNode moves a node under another. A link from the start makes it the root, above the old root.
func (e *editor) connectNode() error {
	p := e.playbook()
	parent, child := p.Node(e.edit.Link.From), p.Node(e.edit.Link.To)
	root := p.Root()
	switch {
	case child == nil || parent == nil && e.edit.Link.From != workflow.StartID:
		return errGone
	case parent.IsUnder(child):
		return invalidf("That would put %q under itself. To repeat nodes, put them under a loop.", child.Name())
	case parent == nil && child != root:
		e.detach(child.ID)
		e.attach(child.ID, noEdge, root.ID)
	case parent != child.Parent:
		e.detach(child.ID)
		e.attach(parent.ID, noEdge, child.ID)
	}
	return nil
}

func (e *editor) disconnectNode() error {
	link := e.edit.Link
	p := e.playbook()
	child := p.Node(link.To)
	if child == nil || child.Parent != p.Node(link.From) {
		return errGone
	}
	if link.From == workflow.StartID {
		return invalidf("A playbook always starts at its root. To change that, connect the start to another node.")
	}
	e.detach(link.To)
	return nil
}

func (e *editor) promoteNode() error {
	node, err := e.onlyStep()
	if err != nil {
		return err
	}
	childID := e.state.CurrentID(nil, e.edit.Text)
	children := e.playbook().Node(idOf(node)).Children
	i := slices.IndexFunc(children, func(child *resource.Node) bool { return child.ID == childID })
	if i < 0 {
		return errGone
	}
	if i == 0 {
		return nil
	}
	edges := e.flow().List("edges")
	upper, lower := e.edgeInto(children[i-1].ID), e.edgeInto(childID)
	edges[upper], edges[lower] = edges[lower], edges[upper]
	return nil
}

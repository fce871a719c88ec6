package views

import (
	"cmp"
	"slices"
	"strconv"

	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/graph"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

var nodeTypes = []paletteEntry{
	{name: resource.AgentNode, label: "Agent", icon: "bot", about: "Answers, or decides to hand off to one of its children."},
	{name: resource.Sequential, label: "Sequential", icon: "list-ordered", about: "Runs its children in order. Each sees the answers before it."},
	{name: resource.Parallel, label: "Parallel", icon: "columns-3", about: "Runs its children at once, each apart from the others."},
	{name: resource.Loop, label: "Loop", icon: "repeat", about: "Repeats its children until one ends it, or a condition holds."},
}

func nodeType(n *resource.Node) paletteEntry {
	return nodeTypes[slices.IndexFunc(nodeTypes, func(t paletteEntry) bool { return t.name == n.Type })]
}

func nodeName(n *resource.Node) string { return cmp.Or(n.Label, n.Agent, nodeType(n).label) }

func isOrdered(n *resource.Node) bool {
	return n != nil && (n.Type == resource.Sequential || n.Type == resource.Loop)
}

func (e Editor) isPlaybook() bool { return e.Draft.Kind == resource.KindPlaybook }

func (e Editor) playbook() resource.Playbook { return resource.NewPlaybook(e.Draft.Resource.Spec) }

// node is the one whose panel is open, or nil.
func (e Editor) node() *resource.Node {
	if !e.isPlaybook() || e.Part() != WorkflowPart {
		return nil
	}
	return e.playbook().Node(e.URL.Query().Get("step"))
}

func nodePath(n *resource.Node) problem.Path {
	return problem.Path{"spec", "flow", "nodes"}.Index(n.Index)
}

func (e Editor) playbookDrawing() drawing {
	p, stem := e.playbook(), e.link("step", "", "part", WorkflowPart)
	d := drawGraph(e.URL.Path, graph.OfPlaybook(p), e.stepID(), func(drawn *drawnNode) {
		if n := p.Node(drawn.ID); n != nil {
			drawn.icon, drawn.name, drawn.caption, drawn.gist, drawn.url = nodeType(n).icon, nodeName(n), nodeCaption(n), nodeGist(n), stem+"&step="+n.ID
		}
	})
	d.editable = e.writes()
	d.markProblems(e.problemLine, func(id string) []problem.Problem {
		n := p.Node(id)
		return slices.DeleteFunc(slices.Clone(e.problems()), func(other problem.Problem) bool { return n == nil || !other.Path.HasPrefix(nodePath(n)...) })
	})
	return d
}

func nodeCaption(n *resource.Node) string {
	caption := nodeType(n).label
	if caption == nodeName(n) {
		caption = "id: " + n.ID
	}
	if isOrdered(n.Parent) {
		return joinSome(caption, itoa(slices.Index(n.Parent.Children, n)+1)+" of "+itoa(len(n.Parent.Children)))
	}
	return caption
}

func nodeGist(n *resource.Node) string {
	switch {
	case n.ExitWhen != nil:
		return "until " + value.Printable(value.Shorten(n.Spec.Text("exitWhen"), 100))
	case n.Type == resource.Loop:
		return "up to " + Count(n.MaxIterations, "round")
	case n.Label != "" && n.Agent != "":
		return n.Agent
	default:
		return value.Printable(value.Shorten(n.Description, 100))
	}
}

// nodePanel is the form of one node.
type nodePanel struct {
	*resource.Node
	identity, fields control
	others           []problem.Problem
	// targets lists the nodes that could become its children.
	targets []Option
}

func (e Editor) nodePanel() nodePanel {
	f, playbook := e.form(), e.playbook()
	n := playbook.Node(e.stepID())
	f.quiet, f.step = false, n.ID
	raw, at := e.spec().Object("flow").Objects("nodes")[n.Index], place{path: nodePath(n)}
	label, _ := decl.Find(resource.NodeFields, "label")
	label.Example, label.Help = nodeName(n), ""
	p := nodePanel{Node: n, identity: f.section([]decl.Field{label}, raw, at), targets: []Option{{"", "Add a child…"}}}
	id := control{op: draft.RenameStep, label: "Id", text: n.ID, disabled: f.readOnly}
	f.keepRefused(&id)
	p.identity.children = append(p.identity.children, id)
	p.fields = f.section(slices.DeleteFunc(slices.Clone(resource.NodeFields), func(f decl.Field) bool { return f.Name == label.Name }), raw, at)
	p.others = f.take(at.path, true)
	for _, other := range playbook.Nodes {
		if !n.IsUnder(other) && other.Parent != n {
			p.targets = append(p.targets, Option{other.ID, nodeName(other)})
		}
	}
	return p
}

func childLink(parent, child *resource.Node) flowLink {
	return flowLink{workflow.Link{From: parent.ID, Exit: workflow.Success, To: child.ID}, nodeName(child)}
}

func (e Editor) locateInPlaybook(p problem.Problem) located {
	if nodes := e.playbook().Nodes; p.Path.HasPrefix("spec", "flow", "nodes") && len(p.Path) > 3 {
		if i, err := strconv.Atoi(p.Path[3]); err == nil && i < len(nodes) {
			return located{p, nodeName(nodes[i]), e.link("part", WorkflowPart, "step", nodes[i].ID)}
		}
	}
	return located{p, "Flow", e.link("part", WorkflowPart, "step", "")}
}

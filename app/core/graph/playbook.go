package graph

import (
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
)

// portLabels has the label of the one port of each type of node.
var portLabels = map[string]string{
	resource.AgentNode:  "hand-off",
	resource.Sequential: "in order",
	resource.Parallel:   "at once",
	resource.Loop:       "repeats",
}

// OfPlaybook draws a playbook, which may have problems. The start leads to its root.
func OfPlaybook(p resource.Playbook) *Graph {
	g := New()
	for _, n := range p.Nodes {
		port := Port{Exit: workflow.Success, Label: portLabels[n.Type]}
		g.addAt(n.ID, []Port{port}, n.Spec.Object("position"))
	}
	if root := p.Root(); root != nil {
		g.Connect(workflow.Link{From: workflow.StartID, Exit: workflow.Success, To: root.ID, Kind: workflow.ByRoute})
	}
	for _, n := range p.Nodes {
		for _, child := range n.Children {
			kind := workflow.ByRoute
			if n.Type == resource.AgentNode {
				kind = workflow.ByNeed // A hand-off is dashed, since it may not happen.
			}
			g.Connect(workflow.Link{From: n.ID, Exit: workflow.Success, To: child.ID, Kind: kind})
		}
	}
	g.Arrange()
	return g
}

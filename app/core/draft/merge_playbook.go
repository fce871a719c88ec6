package draft

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// treeLinks is a playbook's edges as links, each node's children in order, after a link from the start to the root.
func treeLinks(p resource.Playbook) (links []workflow.Link) {
	add := func(from, to string) {
		links = append(links, workflow.Link{From: from, Exit: workflow.Success, To: to, Kind: workflow.ByRoute})
	}
	if root := p.Root(); root != nil {
		add(workflow.StartID, root.ID)
	}
	for _, n := range p.Nodes {
		for _, child := range n.Children {
			add(n.ID, child.ID)
		}
	}
	return links
}

// treeFlow is the reverse of treeLinks.
func treeFlow(nodes []any, links []workflow.Link) *value.Object {
	flow := value.NewObject("nodes", nodes)
	for _, l := range links {
		if l.From != workflow.StartID {
			flow.Set("edges", append(flow.List("edges"), value.NewObject("source", l.From, "target", l.To)))
		}
	}
	return flow
}

func childrenIn(links []workflow.Link) map[string][]string {
	children := map[string][]string{}
	for _, l := range links {
		children[l.From] = append(children[l.From], l.To)
	}
	return children
}

// orderChildren returns a merged playbook's links with each node's children in the order that they run in.
func (g *graphMerge) orderChildren(merged shape) (links []workflow.Link) {
	children, ranks := childrenIn(merged.links), mapThree(g.shapes, readingOrder)
	for _, parent := range merged.steps.Keys() {
		orders := mapThree(ranks, func(rank map[string]int) []string { return inOrder(parent, children, rank) })
		if isReorderedTwice(orders) && merged.steps.Object(parent).Text("type") != resource.Parallel {
			clash := Clash{Path: g.at.Key(parent), Subject: "The order of the nodes under " + g.name(parent)}
			clash.Mine, clash.Theirs = g.names(orders.mine), g.names(orders.theirs)
			orders.base = orders.of(g.ask(clash).other()) // Only the chosen side then counts as having reordered them.
		}
		for _, child := range distinct(append(mergeOrder(orders), children[parent]...)) {
			links = append(links, workflow.Link{From: parent, Exit: workflow.Success, To: child, Kind: workflow.ByRoute})
		}
	}
	return links
}

// isReorderedTwice also covers nodes that both sides have moved under a parent, in different orders.
func isReorderedTwice(orders three[[]string]) bool {
	return !sameOrder(orders.mine, orders.theirs) && sameOrder(orders.mine, orders.base) == sameOrder(orders.theirs, orders.base)
}

// readingOrder numbers a playbook's nodes from 1, each before its children.
func readingOrder(s shape) map[string]int {
	children, rank := childrenIn(s.links), map[string]int{}
	var visit func(id string)
	visit = func(id string) {
		if rank[id] > 0 {
			return
		}
		rank[id] = len(rank) + 1
		for _, child := range children[id] {
			visit(child)
		}
	}
	for _, id := range append([]string{workflow.StartID}, s.steps.Keys()...) {
		visit(id)
	}
	return rank
}

// inOrder lists a node's children in the order of one document. A child that the document lacks stands where the
// first node below it does, and is left out if there is none.
func inOrder(parent string, children map[string][]string, rank map[string]int) (ordered []string) {
	place := map[string]int{}
	for _, child := range children[parent] {
		place[child] = rank[child]
		for id := range reached(child, children) {
			if rank[child] == 0 && rank[id] > 0 && (place[child] == 0 || rank[id] < place[child]) {
				place[child] = rank[id]
			}
		}
		if place[child] > 0 {
			ordered = append(ordered, child)
		}
	}
	slices.SortStableFunc(ordered, func(a, b string) int { return cmp.Compare(place[a], place[b]) })
	return ordered
}

func (g *graphMerge) names(ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = g.name(id)
	}
	return strings.Join(names, ", then ")
}

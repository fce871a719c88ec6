package draft

import (
	"cmp"
	"slices"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// treeLink returns the link that stands for a playbook's edge.
func treeLink(parent, child string) workflow.Link {
	return workflow.Link{From: parent, Exit: workflow.Success, To: child, Kind: workflow.ByRoute}
}

// treeLinks returns a link from the start to a playbook's root, and then its edges, each node's children in order.
func treeLinks(p resource.Playbook) []workflow.Link {
	var links []workflow.Link
	if root := p.Root(); root != nil {
		links = append(links, treeLink(workflow.StartID, root.ID))
	}
	for _, n := range p.Nodes {
		for _, child := range n.Children {
			links = append(links, treeLink(n.ID, child.ID))
		}
	}
	return links
}

// treeFlow returns the flow of a playbook that has the given nodes and links.
func treeFlow(nodes []any, links []workflow.Link) *value.Object {
	var edges []any
	for _, l := range withoutStarts(links) {
		edges = append(edges, value.NewObject("source", l.From, "target", l.To))
	}
	flow := value.NewObject("nodes", nodes)
	if len(edges) > 0 {
		flow.Set("edges", edges)
	}
	return flow
}

// orderChildren returns a merged playbook's links with each node's children in the order that they run in.
func (g *graphMerger) orderChildren(merged stepGraph) []workflow.Link {
	children := successors(merged.links)
	ranks := mapTriple(g.graphs, rankNodes)
	var links []workflow.Link
	for _, parent := range merged.steps.Keys() {
		orders := mapTriple(ranks, func(rank map[string]int) []string { return sortChildren(parent, children, rank) })
		if ordersClash(orders) && merged.steps.Object(parent).Text("type") != resource.Parallel {
			chosen := g.resolve(Clash{
				Path:    g.at.Key(parent),
				Subject: "The order of the nodes under " + g.name(parent),
				Mine:    g.joinNames(orders.mine, ", then "),
				Theirs:  g.joinNames(orders.theirs, ", then "),
			})
			orders.base = orders.of(chosen.other()) // Only the chosen side then counts as having reordered them.
		}
		for _, child := range distinct(append(mergeOrder(orders), children[parent]...)) {
			links = append(links, treeLink(parent, child))
		}
	}
	return links
}

// ordersClash reports whether the sides disagree on an order, and the base doesn't show which of them changed it.
// That is so if both reordered the nodes, and also if both moved them under this parent.
func ordersClash(orders triple[[]string]) bool {
	if sameOrder(orders.mine, orders.theirs) {
		return false
	}
	return sameOrder(orders.mine, orders.base) == sameOrder(orders.theirs, orders.base)
}

// rankNodes numbers a playbook's nodes from 1, each before its children.
func rankNodes(s stepGraph) map[string]int {
	children := successors(s.links)
	rank := map[string]int{}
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
	visit(workflow.StartID)
	for _, id := range s.steps.Keys() {
		visit(id)
	}
	return rank
}

// sortChildren lists a merged node's children in the order of one document. A child that the document lacks stands
// where the first node below it does, and is left out if there is none.
func sortChildren(parent string, children map[string][]string, rank map[string]int) []string {
	place := map[string]int{}
	for _, child := range children[parent] {
		place[child] = rank[child]
		if place[child] == 0 {
			place[child] = lowestRank(reachable(child, children), rank)
		}
	}
	sorted := filter(children[parent], func(child string) bool { return place[child] > 0 })
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(place[a], place[b]) })
	return sorted
}

// lowestRank returns the lowest rank among some nodes, or 0 if none of them has one.
func lowestRank(ids map[string]bool, rank map[string]int) int {
	lowest := 0
	for id := range ids {
		if rank[id] > 0 && (lowest == 0 || rank[id] < lowest) {
			lowest = rank[id]
		}
	}
	return lowest
}

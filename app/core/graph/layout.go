package graph

import (
	"cmp"
	"math"
	"slices"

	"millrace/app/core/workflow"
)

// rank puts each node one column right of all that lead to it, apart from the edges that close cycles.
// It returns the nodes in the order of their columns, with the start first.
func (g *Graph) rank() []*Node {
	for _, n := range slices.Backward(g.postOrder()) {
		if n != g.start() {
			n.rank = max(n.rank, 1)
		}
		for _, e := range n.out {
			if !e.back {
				e.to.rank = max(e.to.rank, n.rank+1)
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(g.Nodes), func(a, b *Node) int { return a.rank - b.rank })
}

// postOrder marks the edges that close cycles, and returns each node after all that it leads to by other edges.
func (g *Graph) postOrder() []*Node {
	var finished []*Node
	seen := map[*Node]bool{}
	onPath := map[*Node]bool{}
	var visit func(n *Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		onPath[n] = true
		for _, e := range n.out {
			e.back = onPath[e.to]
			visit(e.to)
		}
		onPath[n] = false
		finished = append(finished, n)
	}
	for _, n := range g.Nodes {
		visit(n)
	}
	return finished
}

// preference is the y at which a node's edges would be straightest, and how much that matters.
type preference struct {
	node      *Node
	y, weight float64
}

// preferenceOf looks only at the edges from the column just before, since longer ones can be routed round.
// Errors and skips count for almost nothing, so that the path of success stays one line.
func preferenceOf(n *Node) preference {
	p := preference{node: n}
	for _, e := range n.in {
		if e.from.rank != n.rank-1 {
			continue
		}
		weight := 1.0
		if e.Exit == workflow.Failure || e.Exit == workflow.Skipped {
			weight = 1e-5
		}
		p.y += weight * float64(e.start().Y-PortY)
		p.weight += weight
	}
	if p.weight > 0 {
		p.y /= p.weight
	}
	return p
}

// comparePreferences orders a column from top to bottom, with the nodes that have no preference last.
func comparePreferences(a, b preference) int {
	switch {
	case a.weight > 0 && b.weight == 0:
		return -1
	case a.weight == 0 && b.weight > 0:
		return 1
	default:
		return cmp.Compare(a.y, b.y)
	}
}

// placeInColumns places all the nodes, one column at a time from the left.
func placeInColumns(order []*Node) {
	x := 0
	for len(order) > 0 {
		first := order[0]
		var column []preference
		for _, n := range order {
			if n.rank != first.rank {
				break
			}
			n.X = x
			column = append(column, preferenceOf(n))
		}
		order = order[len(column):]
		placeColumn(column)
		x += first.Width + first.Gap()
	}
}

// block is a run of nodes in a column that move together, because they would otherwise overlap.
type block struct {
	// first is the index of its top node.
	first int
	// sum is the weighted sum of how far each of its nodes wants to move.
	sum, weight float64
}

func (b block) shift() float64 { return b.sum / b.weight }

// placeColumn puts a column's nodes as near to their preferences as they can be without touching. It stacks them from
// y = 0, and then shifts each block by the mean of what its nodes want. This is isotonic regression.
func placeColumn(column []preference) {
	slices.SortStableFunc(column, comparePreferences)
	var blocks []block
	y := 0
	for i, p := range column {
		p.node.Y = y
		weight := max(p.weight, 1e-9)
		b := block{first: i, sum: weight * (p.y - float64(y)), weight: weight}
		for len(blocks) > 0 {
			above := blocks[len(blocks)-1]
			if above.shift() <= b.shift() {
				break
			}
			b = block{first: above.first, sum: above.sum + b.sum, weight: above.weight + b.weight}
			blocks = blocks[:len(blocks)-1]
		}
		blocks = append(blocks, b)
		y += p.node.Height + rowGap
	}
	for _, b := range slices.Backward(blocks) {
		for _, p := range column[b.first:] {
			p.node.Y += int(math.Round(b.shift()))
		}
		column = column[:b.first]
	}
}

// placeAmongPinned places the nodes that have no position: the start before all the others,
// and each of those after a node that leads to it, moved down until it overlaps none.
func placeAmongPinned(order []*Node) {
	placed := slices.DeleteFunc(slices.Clone(order), func(n *Node) bool { return !n.placed })
	leftmost := slices.MinFunc(placed, func(a, b *Node) int { return a.X - b.X })
	placeStart(order[0], leftmost)
	for _, n := range order {
		if n.placed {
			continue
		}
		n.X, n.Y = leftmost.X, leftmost.Y
		if i := slices.IndexFunc(n.in, func(e *Edge) bool { return e.from.placed }); i >= 0 {
			e := n.in[i]
			n.X = e.start().X + e.from.Gap()
			n.Y = e.start().Y - PortY
		}
		slices.SortFunc(placed, func(a, b *Node) int { return a.Y - b.Y })
		for _, other := range placed {
			if n.Overlaps(other.Box, rowGap) {
				n.Y = other.bottom() + rowGap
			}
		}
		n.placed = true
		placed = append(placed, n)
	}
}

// placeStart puts the start left of the leftmost node, level with the pinned nodes that it leads to.
func placeStart(start, leftmost *Node) {
	start.X = leftmost.X - start.Gap() - StartWidth
	start.Y = leftmost.Y
	start.placed = true
	i := slices.IndexFunc(start.out, func(e *Edge) bool { return e.to.placed })
	if i < 0 {
		return
	}
	first, last := start.out[i].to, start.out[len(start.out)-1].to
	start.Y = first.Y
	if last.placed {
		start.Y = (first.Y + last.Y) / 2
	}
}

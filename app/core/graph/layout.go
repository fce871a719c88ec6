package graph

import (
	"cmp"
	"math"
	"slices"

	"millrace/app/core/workflow"
)

// rank puts each node one column right of all that lead to it, apart from the edges
// that close cycles. It returns the nodes with each after those, and the start first.
func (g *Graph) rank() []*Node {
	var finished []*Node
	seen, onPath := map[*Node]bool{}, map[*Node]bool{}
	var walk func(n *Node)
	walk = func(n *Node) {
		seen[n], onPath[n] = true, true
		for _, e := range n.out {
			if e.back = onPath[e.to]; !seen[e.to] {
				walk(e.to)
			}
		}
		onPath[n], finished = false, append(finished, n)
	}
	for _, n := range g.Nodes {
		if !seen[n] {
			walk(n)
		}
	}
	for _, n := range slices.Backward(finished) {
		if n != g.Nodes[0] {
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

// wish is where a node would have its edges straight, and how much that matters.
type wish struct {
	*Node
	y, weight float64
}

// wish listens only to the column just before: longer edges can find their way round.
// Errors give way, so that the path of success stays one line.
func (n *Node) wish() wish {
	w := wish{Node: n}
	for _, e := range n.in {
		if weight := 1.0; e.from.rank == n.rank-1 {
			if e.Exit == workflow.Failure || e.Exit == workflow.Skipped {
				weight = 1e-5
			}
			w.y, w.weight = w.y+weight*float64(e.start().Y-PortY), w.weight+weight
		}
	}
	if w.weight > 0 {
		w.y /= w.weight
	}
	return w
}

func (g *Graph) layOut(order []*Node) {
	x := 0
	for len(order) > 0 {
		var column []wish
		for rank := order[0].rank; len(order) > 0 && order[0].rank == rank; order = order[1:] {
			order[0].X, column = x, append(column, order[0].wish())
		}
		stack(column)
		x += column[0].Width + column[0].Gap()
	}
}

// stack puts a column's nodes as near to their wishes as they can be without touching. Nodes
// that would overlap become a block that sits at the mean of their wishes (isotonic regression).
func stack(column []wish) {
	unlinked := func(w wish) float64 { return 1 - math.Ceil(min(w.weight, 1)) }
	slices.SortStableFunc(column, func(a, b wish) int { return cmp.Or(cmp.Compare(unlinked(a), unlinked(b)), cmp.Compare(a.y, b.y)) })
	type block struct {
		first       int
		sum, weight float64
	}
	var blocks []block
	above := 0
	for i, w := range column {
		w.Y, above = above, above+w.Height+rowGap
		weight := max(w.weight, 1e-9)
		b := block{i, weight * (w.y - float64(w.Y)), weight}
		for ; len(blocks) > 0; blocks = blocks[:len(blocks)-1] {
			last := blocks[len(blocks)-1]
			if last.sum/last.weight <= b.sum/b.weight {
				break
			}
			b = block{last.first, last.sum + b.sum, last.weight + b.weight}
		}
		blocks = append(blocks, b)
	}
	for _, b := range slices.Backward(blocks) {
		for _, w := range column[b.first:] {
			w.Y += int(math.Round(b.sum / b.weight))
		}
		column = column[:b.first]
	}
}

// fillIn places the nodes that have no position among those that do: each after what leads to it, and the start before all.
func (g *Graph) fillIn(order []*Node) {
	start, placed := order[0], slices.DeleteFunc(slices.Clone(order), func(n *Node) bool { return !n.placed })
	leftmost := slices.MinFunc(placed, func(a, b *Node) int { return a.X - b.X })
	start.X, start.Y = leftmost.X-start.Gap()-StartWidth, leftmost.Y
	if i := slices.IndexFunc(start.out, func(e *Edge) bool { return e.to.placed }); i >= 0 {
		start.Y = (start.out[i].to.Y + start.out[len(start.out)-1].or(start.out[i]).to.Y) / 2
	}
	start.placed = true
	for _, n := range order {
		if n.placed {
			continue
		}
		n.X, n.Y = leftmost.X, leftmost.Y
		if i := slices.IndexFunc(n.in, func(e *Edge) bool { return e.from.placed }); i >= 0 {
			n.X, n.Y = n.in[i].start().X+n.in[i].from.Gap(), n.in[i].start().Y-PortY
		}
		slices.SortFunc(placed, func(a, b *Node) int { return a.Y - b.Y })
		for _, other := range placed {
			if n.Overlaps(other.Box, rowGap) {
				n.Y = other.bottom() + rowGap
			}
		}
		n.placed, placed = true, append(placed, n)
	}
}

// or is the other edge, unless this one ends at a node that has its place.
func (e *Edge) or(other *Edge) *Edge {
	if e.to.placed {
		return e
	}
	return other
}

package graph

import (
	"fmt"
	"slices"
)

const (
	// clearance is how far an edge keeps from the nodes that it passes.
	clearance = rowGap / 2
	// stub is the straight start of an edge, on which its port's label sits.
	stub = 64
)

// route draws one curve where nothing is in the way, and otherwise goes along the nearest free lane.
func (g *Graph) route(e *Edge) {
	from, to := e.start(), e.end()
	if to.X < from.X+clearance {
		g.routeBack(e, from, to)
		return
	}
	bend := Point{from.X + min(stub, (to.X-from.X)/2), from.Y}
	between := g.within(from.X, to.X, e)
	sweep := Box{from.X, min(from.Y, to.Y), to.X - from.X, max(from.Y-to.Y, to.Y-from.Y)}
	if !slices.ContainsFunc(between, func(b Box) bool { return b.Overlaps(sweep, clearance/2) }) {
		e.Path = fmt.Sprintf("M%d %dH%d%s", from.X, from.Y, bend.X, curve(bend, to))
		e.Middle = Point{(bend.X + to.X) / 2, (from.Y + to.Y) / 2}
		return
	}
	left, right := to.X, bend.X
	for _, b := range between {
		left, right = min(left, max(b.X, bend.X)), max(right, min(b.right()+stub, to.X))
	}
	lane := g.claim(freeLane(between, from.Y), e)
	e.Path = fmt.Sprintf("M%d %dH%d%sH%d%s", from.X, from.Y, bend.X, curve(bend, Point{left, lane}), right, curve(Point{right, lane}, to))
	e.Middle = Point{(left + right) / 2, lane}
}

// routeBack loops under, or over, everything between the two ends.
func (g *Graph) routeBack(e *Edge, from, to Point) {
	const corner = 12
	right, left := from.X+stub+corner+8, to.X-2*corner
	lane := g.claim(freeLane(append(g.within(left, right, e), e.from.Box, e.to.Box), e.from.bottom()+clearance), e)
	turn := func(from, to int) int { return min(max((to-from)/2, -corner), corner) }
	out, in := turn(from.Y, lane), turn(lane, to.Y)
	e.Path = fmt.Sprintf("M%d %dH%dq%d 0 %d %dV%dq0 %d %d %dH%dq%d 0 %d %dV%dq0 %d %d %dH%d",
		from.X, from.Y, right-corner, corner, corner, out, lane-out, out, -corner, out,
		left+corner, -corner, -corner, in, to.Y-in, in, corner, in, to.X)
	e.Middle = Point{(left + right) / 2, lane}
}

// claim steps a little aside from edges that have nothing to do with this one, so that each can be followed.
func (g *Graph) claim(lane int, e *Edge) int {
	crosses := func(other *Edge) bool {
		shared := other.to == e.to || other.start() == e.start()
		return !shared && min(other.from.X, other.to.X) < max(e.from.X, e.to.X) && min(e.from.X, e.to.X) < max(other.from.X, other.to.X)
	}
	for _, y := range []int{lane, lane + clearance/2, lane - clearance/2} {
		if !slices.ContainsFunc(g.lanes[y], crosses) {
			g.lanes[y] = append(g.lanes[y], e)
			return y
		}
	}
	return lane
}

// within lists the other nodes that reach between two x.
func (g *Graph) within(left, right int, e *Edge) (boxes []Box) {
	for _, n := range g.Nodes {
		if n.X < right && n.right() > left && n != e.from && n != e.to {
			boxes = append(boxes, n.Box)
		}
	}
	return boxes
}

// freeLane is the y nearest to the given one that passes all the boxes; below, if both are as near.
func freeLane(boxes []Box, y int) int {
	slices.SortFunc(boxes, func(a, b Box) int { return a.Y - b.Y })
	top, bottom := -2*Far, -2*Far
	for _, b := range boxes {
		if b.Y-clearance >= bottom {
			if b.Y-clearance >= y {
				break
			}
			top = b.Y - clearance
		}
		bottom = max(bottom, b.bottom()+clearance)
	}
	switch {
	case y >= bottom:
		return y
	case y-top < (bottom-y)/2: // Ports are near the top, and going down from one crosses no other label.
		return top
	default:
		return bottom
	}
}

func curve(from, to Point) string {
	middle := (from.X + to.X) / 2
	return fmt.Sprintf("C%d %d %[1]d %[3]d %d %[3]d", middle, from.Y, to.Y, to.X)
}

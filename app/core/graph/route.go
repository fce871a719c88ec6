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

// route draws one curve where nothing is in the way. Otherwise it goes along the nearest free lane,
// which is a horizontal line that passes the nodes in between.
func (g *Graph) route(e *Edge) {
	from, to := e.start(), e.end()
	if to.X < from.X+clearance {
		g.routeBack(e, from, to)
		return
	}
	bend := Point{X: from.X + min(stub, (to.X-from.X)/2), Y: from.Y}
	toBend := fmt.Sprintf("M%d %dH%d", from.X, from.Y, bend.X)
	between := g.boxesBetween(from.X, to.X, e)
	covered := Box{X: from.X, Y: min(from.Y, to.Y), Width: to.X - from.X, Height: max(from.Y-to.Y, to.Y-from.Y)}
	if !slices.ContainsFunc(between, func(b Box) bool { return b.Overlaps(covered, clearance/2) }) {
		e.Path = toBend + curve(bend, to)
		e.Middle = Point{X: (bend.X + to.X) / 2, Y: (from.Y + to.Y) / 2}
		return
	}
	left, right := to.X, bend.X
	for _, b := range between {
		left = min(left, max(b.X, bend.X))
		right = max(right, min(b.right()+stub, to.X))
	}
	lane := g.claimLane(freeLane(between, from.Y), e)
	intoLane := curve(bend, Point{X: left, Y: lane})
	outOfLane := curve(Point{X: right, Y: lane}, to)
	e.Path = fmt.Sprintf("%s%sH%d%s", toBend, intoLane, right, outOfLane)
	e.Middle = Point{X: (left + right) / 2, Y: lane}
}

// routeBack draws an edge that leads left. It loops under, or over, everything between the two ends.
func (g *Graph) routeBack(e *Edge, from, to Point) {
	const corner = 12
	right := from.X + stub + corner + 8
	left := to.X - 2*corner
	obstacles := append(g.boxesBetween(left, right, e), e.from.Box, e.to.Box)
	lane := g.claimLane(freeLane(obstacles, e.from.bottom()+clearance), e)
	// out and in are the signed heights of the rounded corners on the way to the lane and back from it.
	cornerHeight := func(from, to int) int { return min(max((to-from)/2, -corner), corner) }
	out, in := cornerHeight(from.Y, lane), cornerHeight(lane, to.Y)

	e.Path = fmt.Sprintf("M%d %dH%d", from.X, from.Y, right-corner) +
		fmt.Sprintf("q%d 0 %d %dV%d", corner, corner, out, lane-out) +
		fmt.Sprintf("q0 %d %d %dH%d", out, -corner, out, left+corner) +
		fmt.Sprintf("q%d 0 %d %dV%d", -corner, -corner, in, to.Y-in) +
		fmt.Sprintf("q0 %d %d %dH%d", in, corner, in, to.X)
	e.Middle = Point{X: (left + right) / 2, Y: lane}
}

// claimLane returns the y that an edge runs along. It moves a little aside from a lane that an unrelated edge uses,
// so that each can be followed by eye.
func (g *Graph) claimLane(lane int, e *Edge) int {
	for _, y := range []int{lane, lane + clearance/2, lane - clearance/2} {
		if !slices.ContainsFunc(g.lanes[y], e.wouldHide) {
			g.lanes[y] = append(g.lanes[y], e)
			return y
		}
	}
	return lane
}

// wouldHide reports whether two edges in one lane would overlap, although they share neither end.
func (e *Edge) wouldHide(other *Edge) bool {
	if other.to == e.to || other.start() == e.start() {
		return false
	}
	return min(other.from.X, other.to.X) < max(e.from.X, e.to.X) && min(e.from.X, e.to.X) < max(other.from.X, other.to.X)
}

// boxesBetween returns the boxes that lie at least partly between two x, apart from those of the edge's own ends.
func (g *Graph) boxesBetween(left, right int, e *Edge) []Box {
	var boxes []Box
	for _, n := range g.Nodes {
		if n.X < right && n.right() > left && n != e.from && n != e.to {
			boxes = append(boxes, n.Box)
		}
	}
	return boxes
}

// freeLane returns a y near the given one that passes all the boxes. It prefers going below them to going above.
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

// curve returns the SVG command for a curve that leaves one point and reaches another horizontally.
func curve(from, to Point) string {
	middle := (from.X + to.X) / 2
	return fmt.Sprintf("C%d %d %[1]d %[3]d %d %[3]d", middle, from.Y, to.Y, to.X)
}

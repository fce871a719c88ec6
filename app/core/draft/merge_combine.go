package draft

import (
	"slices"

	"millrace/app/core/workflow"
)

// combination rewrites the links of a region that both sides changed, until keeping what both kept and what either
// added gives the right graph.
type combination struct {
	*graphMerge
	links three[[]workflow.Link]
}

// isAddedBy reports whether a step is one side's alone.
func (g *graphMerge) isAddedBy(side Side, id string) bool {
	return g.shapes.of(side).steps.Has(id) && !g.shapes.base.steps.Has(id) && !g.shapes.of(side.other()).steps.Has(id)
}

// closeGaps deletes from all three graphs each step that a side has deleted. It reports false if that would lose
// something that the other side did.
func (c *combination) closeGaps(ids []string, present three[map[string]bool]) bool {
	for _, id := range ids {
		if !present.base[id] {
			continue
		}
		for _, side := range sides {
			// A new step in the place of a deleted one may be that step, changed past recognition.
			replaced := !present.of(side)[id] && slices.ContainsFunc(ids, func(id string) bool { return c.isAddedBy(side, id) })
			if replaced || present.of(side)[id] && !c.canSpare(side, id) {
				return false
			}
		}
		c.links = mapThree(c.links, func(links []workflow.Link) []workflow.Link { return c.withoutStep(links, id) })
	}
	return true
}

// canSpare reports whether the links that a side gave a step still make sense without the step.
func (c *combination) canSpare(side Side, id string) bool {
	was, now := touching(c.links.base, id), touching(c.links.of(side), id)
	if sameLinks(was, now) {
		return true
	}
	old := setOf(was)
	newExit := slices.ContainsFunc(now, func(l workflow.Link) bool { return l.From == id && l.Exit != workflow.Success && !old[l] })
	return !newExit && len(now) <= len(was) && c.closesGap(now, id)
}

func touching(links []workflow.Link, id string) []workflow.Link {
	return only(links, func(l workflow.Link) bool { return l.From == id || l.To == id })
}

// closesGap is the rule by which deleting a step on the canvas joins its neighbours.
func (c *combination) closesGap(links []workflow.Link, id string) bool {
	return len(only(links, func(l workflow.Link) bool { return l.To == id })) == 1 && !c.isGate(id)
}

func (c *combination) withoutStep(links []workflow.Link, id string) []workflow.Link {
	rest := only(links, func(l workflow.Link) bool { return l.From != id && l.To != id })
	if !c.closesGap(links, id) {
		return rest
	}
	into := only(links, func(l workflow.Link) bool { return l.To == id })[0]
	for _, out := range links {
		if out.From == id && out.Exit == workflow.Success && into.From != id && into.From != out.To {
			rest = append(rest, bridge(into, out))
		}
	}
	return rest
}

// bridge is a link that begins where first does and ends where second does. It is of the kind that its end
// already takes, unless only another kind can leave that way.
func bridge(first, second workflow.Link) workflow.Link {
	l := workflow.Link{From: first.From, Exit: first.Exit, To: second.To, Kind: second.Kind}
	if first.Kind == workflow.ByElse || second.Kind == workflow.ByElse || first.Exit == workflow.Failure {
		l.Kind = first.Kind
	}
	return l
}

// chainInsertions puts one side's steps after the other's wherever both inserted some into one link. It reports
// false if both took a link away for different ends.
func (c *combination) chainInsertions() bool {
	for _, l := range c.links.base {
		if slices.Contains(c.links.mine, l) || slices.Contains(c.links.theirs, l) {
			continue
		}
		near := mapThree(c.links, func(links []workflow.Link) []workflow.Link {
			return only(links, func(other workflow.Link) bool { return sameExit(other, l) || other.To == l.To })
		})
		if !sameLinks(near.mine, near.theirs) && !c.chain(c.insertionIn(Theirs, l), c.insertionIn(Mine, l)) {
			return false
		}
	}
	return true
}

func sameExit(a, b workflow.Link) bool { return a.From == b.From && a.Exit == b.Exit }

// insertion is the steps that one side has put into a link.
type insertion struct {
	side Side
	// heads lead into them from where the link began, and tails out of them to where it ended.
	heads, tails []workflow.Link
	// joins is set if other links were led through them to that end, and forks if they lead to other ends of that exit.
	joins, forks bool
	hasGate      bool
}

func (c *combination) insertionIn(side Side, l workflow.Link) insertion {
	links := c.links.of(side)
	after, before := map[string][]string{}, map[string][]string{}
	for _, other := range links {
		if c.isAddedBy(side, other.To) && (sameExit(other, l) || c.isAddedBy(side, other.From)) {
			after[other.From] = append(after[other.From], other.To)
		}
		if c.isAddedBy(side, other.From) {
			before[other.To] = append(before[other.To], other.From)
		}
	}
	downstream, upstream := reached(l.From, after), reached(l.To, before)
	inside := func(id string) bool { return c.isAddedBy(side, id) && downstream[id] && upstream[id] }
	found := insertion{side: side}
	for _, other := range links {
		switch {
		case inside(other.To) && sameExit(other, l):
			found.heads = append(found.heads, other)
		case inside(other.From) && other.To == l.To:
			found.tails = append(found.tails, other)
		case inside(other.To) && !inside(other.From):
			found.joins = true
		case inside(other.From):
			found.forks = found.forks || slices.ContainsFunc(c.links.base, func(old workflow.Link) bool {
				return sameExit(old, l) && old.To == other.To
			})
		}
		found.hasGate = found.hasGate || inside(other.To) && c.isGate(other.To)
	}
	return found
}

// chain puts one insertion after the other. If it can, it puts a gate first, so that it guards the other too.
func (c *combination) chain(first, second insertion) bool {
	if second.hasGate && !first.hasGate {
		first, second = second, first
	}
	if !c.mayPrecede(first, second) {
		first, second = second, first
	}
	if !c.mayPrecede(first, second) {
		return false
	}
	var bridges []workflow.Link
	for _, tail := range first.tails {
		for _, head := range second.heads {
			bridges = append(bridges, bridge(tail, head))
		}
	}
	gone := setOf(slices.Concat(first.tails, second.heads))
	c.links.mine = append(only(c.links.mine, func(l workflow.Link) bool { return !gone[l] }), bridges...)
	c.links.theirs = append(only(c.links.theirs, func(l workflow.Link) bool { return !gone[l] }), bridges...)
	return true
}

// mayPrecede reports whether first can go before second without putting either on a path that it wasn't on.
func (c *combination) mayPrecede(first, second insertion) bool {
	if len(first.heads) == 0 || len(second.heads) == 0 || first.joins || second.forks {
		return false
	}
	if len(first.tails) == 1 {
		return true
	}
	// Several tails have to be joined by the second's first step in the way that their old end joined them.
	end, head := first.tails[0], second.heads[0]
	return end.Kind == head.Kind && c.shapes.of(first.side).rules[end.To] == c.shapes.of(second.side).rules[head.To]
}

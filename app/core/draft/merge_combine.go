package draft

import (
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// combine sets r.combined, and reports whether the changes of both sides to the region fit together.
func (g *graphMerger) combine(r *region) bool {
	for _, id := range r.steps { // One side lacks each of these, so an edit is of a step that the other deleted.
		if g.isEditedBy(Mine, id) || g.isEditedBy(Theirs, id) {
			return false
		}
	}
	for _, side := range sides {
		own, other := r.subgraphs.of(side), r.subgraphs.of(side.other())
		if other.equals(r.subgraphs.base) || other.equals(own) {
			r.combined = own
			return true
		}
	}

	c := combiner{graphMerger: g}
	c.links = mapTriple(r.subgraphs, func(s subgraph) []workflow.Link { return slices.Clone(s.links) })
	hasStep := mapTriple(r.subgraphs, func(s subgraph) map[string]bool { return setOf(s.steps) })
	if !c.applyDeletions(r.steps, hasStep) {
		return false
	}
	if !c.chainInsertions() {
		return false
	}
	hasLink := mapTriple(c.links, setOf)
	r.combined = subgraph{
		steps:   filter(r.steps, func(id string) bool { return survives(hasStep, id) }),
		links:   filter(slices.Concat(c.links.mine, c.links.theirs), func(l workflow.Link) bool { return survives(hasLink, l) }),
		runWhen: map[string]string{},
	}
	for _, id := range r.runWhenChanged {
		runWhen, ok := mergeTrivially(mapTriple(r.subgraphs, func(s subgraph) any { return s.runWhen[id] }))
		if !ok {
			return false
		}
		r.combined.runWhen[id] = value.Text(runWhen)
	}
	return true
}

// isEditedBy reports whether a side has changed what a step of the base does.
func (g *graphMerger) isEditedBy(side Side, id string) bool {
	before, after := g.graphs.base.steps.Object(id), g.graphs.of(side).steps.Object(id)
	return before != nil && after != nil && !value.Identical(contentOf(before), contentOf(after))
}

// isAddedBy reports whether only that side has a step.
func (g *graphMerger) isAddedBy(side Side, id string) bool {
	return g.graphs.of(side).steps.Has(id) && !g.graphs.base.steps.Has(id) && !g.graphs.of(side.other()).steps.Has(id)
}

// combiner rewrites the links of a region that both sides changed, until they can be merged as sets:
// by keeping the links that both sides kept, and those that either added.
type combiner struct {
	*graphMerger
	links triple[[]workflow.Link]
}

// applyDeletions deletes from all three graphs each step that a side has deleted. It reports false if that would lose
// something that the other side did.
func (c *combiner) applyDeletions(ids []string, hasStep triple[map[string]bool]) bool {
	for _, id := range ids {
		if !hasStep.base[id] {
			continue
		}
		for _, side := range sides {
			kept := hasStep.of(side)[id]
			if kept && !c.canDelete(side, id) {
				return false
			}
			// A new step in the place of a deleted one may be that step, changed past recognition.
			if !kept && slices.ContainsFunc(ids, func(other string) bool { return c.isAddedBy(side, other) }) {
				return false
			}
		}
		c.links = mapTriple(c.links, func(links []workflow.Link) []workflow.Link { return c.withoutStep(links, id) })
	}
	return true
}

// canDelete reports whether the links that a side gave a step still make sense without the step.
func (c *combiner) canDelete(side Side, id string) bool {
	before, after := linksTouching(c.links.base, id), linksTouching(c.links.of(side), id)
	if sameLinks(before, after) {
		return true
	}
	usesNewExit := slices.ContainsFunc(linksFrom(after, id), func(l workflow.Link) bool {
		return l.Exit != workflow.Success && !slices.Contains(before, l)
	})
	return !usesNewExit && len(after) <= len(before) && c.canBypass(after, id)
}

// canBypass reports whether deleting a step joins its neighbours, by the rule of linkEditor.removeStep.
func (c *combiner) canBypass(links []workflow.Link, id string) bool {
	return len(linksInto(links, id)) == 1 && !c.isBranching(id)
}

func (c *combiner) withoutStep(links []workflow.Link, id string) []workflow.Link {
	rest := linksAvoiding(links, id)
	if !c.canBypass(links, id) {
		return rest
	}
	in := linksInto(links, id)[0]
	for _, out := range linksFrom(links, id) {
		if out.Exit == workflow.Success && in.From != id && in.From != out.To {
			rest = append(rest, joinLinks(in, out))
		}
	}
	return rest
}

// joinLinks returns a link that begins where first does and ends where second does. It is of the kind that its end
// already takes, unless only another kind can leave that way.
func joinLinks(first, second workflow.Link) workflow.Link {
	l := workflow.Link{From: first.From, Exit: first.Exit, To: second.To, Kind: second.Kind}
	if first.Kind == workflow.ByElse || second.Kind == workflow.ByElse || first.Exit == workflow.Failure {
		l.Kind = first.Kind
	}
	return l
}

// chainInsertions puts one side's steps after the other's wherever both inserted some into one link. It reports
// false if both replaced a link in ways that can't be chained.
func (c *combiner) chainInsertions() bool {
	for _, replaced := range c.links.base {
		if slices.Contains(c.links.mine, replaced) || slices.Contains(c.links.theirs, replaced) {
			continue
		}
		sharesAnEnd := func(l workflow.Link) bool { return sameExit(l, replaced) || l.To == replaced.To }
		if sameLinks(filter(c.links.mine, sharesAnEnd), filter(c.links.theirs, sharesAnEnd)) {
			continue
		}
		if !c.chain(c.findInsertion(Theirs, replaced), c.findInsertion(Mine, replaced)) {
			return false
		}
	}
	return true
}

// insertion describes the steps that one side has put into a link.
type insertion struct {
	side Side
	// in leads into the steps from where the link began, and out leads from them to where it ended.
	in, out []workflow.Link
	// joins is set if links from elsewhere lead into the steps.
	joins bool
	// forks is set if the steps also lead to another step that the link's exit led to.
	forks        bool
	hasBranching bool
}

func (c *combiner) findInsertion(side Side, replaced workflow.Link) insertion {
	inserted := c.insertedSteps(side, replaced)
	found := insertion{side: side}
	for _, l := range c.links.of(side) {
		switch {
		case inserted[l.To] && sameExit(l, replaced):
			found.in = append(found.in, l)
		case inserted[l.From] && l.To == replaced.To:
			found.out = append(found.out, l)
		case inserted[l.To] && !inserted[l.From]:
			found.joins = true
		case inserted[l.From] && containsExit(linksInto(c.links.base, l.To), replaced):
			found.forks = true
		}
		if inserted[l.To] && c.isBranching(l.To) {
			found.hasBranching = true
		}
	}
	return found
}

// insertedSteps returns a side's new steps that lie on a path of new steps from a link's exit to its end.
func (c *combiner) insertedSteps(side Side, replaced workflow.Link) map[string]bool {
	intoNew := filter(c.links.of(side), func(l workflow.Link) bool {
		return c.isAddedBy(side, l.To) && (sameExit(l, replaced) || c.isAddedBy(side, l.From))
	})
	fromNew := filter(c.links.of(side), func(l workflow.Link) bool { return c.isAddedBy(side, l.From) })
	upstream := reachable(replaced.To, predecessors(fromNew))
	inserted := map[string]bool{}
	for id := range reachable(replaced.From, successors(intoNew)) {
		inserted[id] = upstream[id] && c.isAddedBy(side, id)
	}
	return inserted
}

// chain puts one insertion after the other, and reports false if neither order works.
// If it can, it puts a branching step first, so that it guards the other side's steps too.
func (c *combiner) chain(first, second insertion) bool {
	if second.hasBranching && !first.hasBranching {
		first, second = second, first
	}
	if !c.mayPrecede(first, second) {
		first, second = second, first
	}
	if !c.mayPrecede(first, second) {
		return false
	}
	var between []workflow.Link
	for _, out := range first.out {
		for _, in := range second.in {
			between = append(between, joinLinks(out, in))
		}
	}
	replaced := setOf(slices.Concat(first.out, second.in))
	stays := func(l workflow.Link) bool { return !replaced[l] }
	c.links.mine = append(filter(c.links.mine, stays), between...)
	c.links.theirs = append(filter(c.links.theirs, stays), between...)
	return true
}

// mayPrecede reports whether first can go before second without putting either on a path that it wasn't on.
func (c *combiner) mayPrecede(first, second insertion) bool {
	if len(first.in) == 0 || len(second.in) == 0 || first.joins || second.forks {
		return false
	}
	if len(first.out) == 1 {
		return true
	}
	// Where several links leave first, the step that second begins with must join them as their old end did.
	out, in := first.out[0], second.in[0]
	return out.Kind == in.Kind && c.graphs.of(first.side).runWhen[out.To] == c.graphs.of(second.side).runWhen[in.To]
}

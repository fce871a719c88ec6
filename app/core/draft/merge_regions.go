package draft

import (
	"maps"
	"slices"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// region is a group of changes to a graph that hang together: they leave by one exit, lead to one step, or touch a
// step that was added or deleted. Two regions can be taken from different sides.
type region struct {
	// steps were added or deleted, and ruled had their runWhen changed.
	steps, ruled []string
	// parts is the region as each document has it, and combined with the changes of both sides.
	parts    three[part]
	combined part
}

// part is what one graph has of a region.
type part struct {
	steps []string
	links []workflow.Link
	rules map[string]string
}

func (p part) equals(other part) bool {
	return slices.Equal(p.steps, other.steps) && sameLinks(p.links, other.links) && maps.Equal(p.rules, other.rules)
}

func sameLinks(a, b []workflow.Link) bool { return maps.Equal(setOf(a), setOf(b)) }

// groups joins keys into disjoint sets.
type groups map[string]string

func (g groups) find(key string) string {
	for g[key] != "" {
		if next := g[g[key]]; next != "" {
			g[key] = next
		}
		key = g[key]
	}
	return key
}

func (g groups) join(a, b string) {
	a, b = g.find(a), g.find(b)
	if a != b {
		g[a] = b
	}
}

func (g *graphMerge) findRegions() {
	inAll := func(id string) bool {
		return g.shapes.base.steps.Has(id) && g.shapes.mine.steps.Has(id) && g.shapes.theirs.steps.Has(id)
	}
	ids := distinct(slices.Concat(g.contents.Keys(), g.shapes.base.steps.Keys()))
	changed := setOf(slices.DeleteFunc(slices.Clone(ids), inAll))
	links := mapThree(g.shapes, func(s shape) map[workflow.Link]bool { return setOf(s.links) })
	isUntouched := func(l workflow.Link) bool {
		return links.base[l] && links.mine[l] && links.theirs[l] && !changed[l.From] && !changed[l.To]
	}
	g.untouched = only(g.shapes.mine.links, isUntouched)

	// A step's id stands for the way into it. That of an added or deleted step also stands for its exits.
	joined := groups{}
	for _, l := range slices.Concat(g.shapes.base.links, g.shapes.mine.links, g.shapes.theirs.links) {
		switch {
		case isUntouched(l):
		case changed[l.From]:
			joined.join(l.From, l.To)
		default:
			joined.join(l.From+" "+string(l.Exit), l.To)
		}
	}
	byGroup := map[string]*region{}
	regionOf := func(id string) *region {
		key := joined.find(id)
		if byGroup[key] == nil {
			byGroup[key] = &region{}
			g.regions = append(g.regions, byGroup[key])
		}
		return byGroup[key]
	}
	for _, id := range ids {
		rules := mapThree(g.shapes, func(s shape) string { return s.rules[id] })
		if changed[id] {
			regionOf(id).steps = append(regionOf(id).steps, id)
		}
		if rules.mine != rules.base || rules.theirs != rules.base {
			regionOf(id).ruled = append(regionOf(id).ruled, id)
		}
	}
	linksByRegion := mapThree(g.shapes, func(s shape) map[*region][]workflow.Link {
		found := map[*region][]workflow.Link{}
		for _, l := range only(s.links, func(l workflow.Link) bool { return !isUntouched(l) }) {
			found[regionOf(l.To)] = append(found[regionOf(l.To)], l)
		}
		return found
	})
	for _, r := range g.regions {
		r.parts = three[part]{
			base:   r.partOf(g.shapes.base, linksByRegion.base[r]),
			mine:   r.partOf(g.shapes.mine, linksByRegion.mine[r]),
			theirs: r.partOf(g.shapes.theirs, linksByRegion.theirs[r]),
		}
	}
}

func (r *region) partOf(s shape, links []workflow.Link) part {
	p := part{links: links, rules: map[string]string{}}
	p.steps = slices.DeleteFunc(slices.Clone(r.steps), func(id string) bool { return !s.steps.Has(id) })
	for _, id := range r.ruled {
		p.rules[id] = s.rules[id]
	}
	return p
}

// edited reports whether a side has changed what a step of the base does.
func (g *graphMerge) edited(side Side, id string) bool {
	was, now := g.shapes.base.steps.Object(id), g.shapes.of(side).steps.Object(id)
	return was != nil && now != nil && !value.Identical(was.Without(placement...), now.Without(placement...))
}

// combine sets r.combined, and reports whether the changes of both sides fit together.
func (g *graphMerge) combine(r *region) bool {
	for _, id := range r.steps { // One side lacks each of these, so an edit is of a step that the other deleted.
		if g.edited(Mine, id) || g.edited(Theirs, id) {
			return false
		}
	}
	for _, side := range sides {
		if p := r.parts.of(side.other()); p.equals(r.parts.base) || p.equals(r.parts.of(side)) {
			r.combined = r.parts.of(side)
			return true
		}
	}
	steps := mapThree(r.parts, func(p part) map[string]bool { return setOf(p.steps) })
	c := combination{graphMerge: g, links: mapThree(r.parts, func(p part) []workflow.Link { return slices.Clone(p.links) })}
	if !c.closeGaps(r.steps, steps) || !c.chainInsertions() {
		return false
	}
	links := mapThree(c.links, setOf)
	r.combined = part{rules: map[string]string{}}
	r.combined.steps = slices.DeleteFunc(slices.Clone(r.steps), func(id string) bool { return !survives(steps, id) })
	r.combined.links = only(slices.Concat(c.links.mine, c.links.theirs), func(l workflow.Link) bool { return survives(links, l) })
	for _, id := range r.ruled {
		rule, settled := oneChange(mapThree(r.parts, func(p part) any { return p.rules[id] }))
		if !settled {
			return false
		}
		r.combined.rules[id] = value.Text(rule)
	}
	return true
}

// withChoice is a copy of choices in which some regions go to one side.
func withChoice(choices map[*region]Side, regions []*region, side Side) map[*region]Side {
	changed := maps.Clone(choices)
	for _, r := range regions {
		changed[r] = side
	}
	return changed
}

// maxSuspects bounds the search for culprits, which compiles the workflow twice for each region.
const maxSuspects = 24

// findCulprits lists regions that are each fine alone, but make a sound graph only if they come from one side.
// All the regions together always do, since the graph is then that side's own.
func (g *graphMerge) findCulprits(choices map[*region]Side) []*region {
	culprits := g.regions
	for _, r := range g.regions[:min(len(g.regions), maxSuspects)] {
		rest := slices.DeleteFunc(slices.Clone(culprits), func(other *region) bool { return other == r })
		if g.isSound(withChoice(choices, rest, Mine)) && g.isSound(withChoice(choices, rest, Theirs)) {
			culprits = rest
		}
	}
	return culprits
}

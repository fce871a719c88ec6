package draft

import (
	"maps"
	"slices"

	"millrace/app/core/workflow"
)

// region is a group of changes to a graph that depend on each other: they leave by one exit, lead to one step, or
// touch a step that was added or deleted. Two regions can be taken from different sides.
type region struct {
	// steps lists the steps that were added or deleted.
	steps []string
	// runWhenChanged lists the steps whose runWhen a side has changed.
	runWhenChanged []string
	// subgraphs is the region as each document has it.
	subgraphs triple[subgraph]
	// combined is the region with the changes of both sides. It is valid only if combine has reported true.
	combined subgraph
}

// regionChoices has the side that each region with a clash is taken from.
type regionChoices map[*region]Side

// with returns a copy in which some regions go to one side.
func (c regionChoices) with(regions []*region, side Side) regionChoices {
	changed := maps.Clone(c)
	for _, r := range regions {
		changed[r] = side
	}
	return changed
}

// subgraph is what one graph has of a region.
type subgraph struct {
	steps   []string
	links   []workflow.Link
	runWhen map[string]string
}

func (s subgraph) equals(other subgraph) bool {
	return slices.Equal(s.steps, other.steps) && sameLinks(s.links, other.links) && maps.Equal(s.runWhen, other.runWhen)
}

// disjointSets is a union-find structure. It maps each key to its parent, and has no entry for the root of a set.
type disjointSets map[string]string

// find returns the root of a key's set, and shortens the path to it.
func (d disjointSets) find(key string) string {
	for d[key] != "" {
		if grandparent := d[d[key]]; grandparent != "" {
			d[key] = grandparent
		}
		key = d[key]
	}
	return key
}

func (d disjointSets) union(a, b string) {
	a, b = d.find(a), d.find(b)
	if a != b {
		d[a] = b
	}
}

// findRegions sets g.untouched and g.regions.
func (g *graphMerger) findRegions() {
	ids := distinct(slices.Concat(g.steps.Keys(), g.graphs.base.steps.Keys()))
	addedOrDeleted := setOf(filter(ids, func(id string) bool {
		return !g.graphs.base.steps.Has(id) || !g.graphs.mine.steps.Has(id) || !g.graphs.theirs.steps.Has(id)
	}))
	hasLink := mapTriple(g.graphs, func(s stepGraph) map[workflow.Link]bool { return setOf(s.links) })
	g.untouched = filter(g.graphs.mine.links, func(l workflow.Link) bool {
		return hasLink.base[l] && hasLink.theirs[l] && !addedOrDeleted[l.From] && !addedOrDeleted[l.To]
	})
	untouched := setOf(g.untouched)
	isChanged := func(l workflow.Link) bool { return !untouched[l] }

	regionOf := g.regionFinder(filter(g.allLinks(), isChanged), addedOrDeleted)
	for _, id := range ids {
		if addedOrDeleted[id] {
			r := regionOf(id)
			r.steps = append(r.steps, id)
		}
		runWhen := mapTriple(g.graphs, func(s stepGraph) string { return s.runWhen[id] })
		if runWhen.mine != runWhen.base || runWhen.theirs != runWhen.base {
			r := regionOf(id)
			r.runWhenChanged = append(r.runWhenChanged, id)
		}
	}
	links := mapTriple(g.graphs, func(s stepGraph) map[*region][]workflow.Link {
		byRegion := map[*region][]workflow.Link{}
		for _, l := range filter(s.links, isChanged) {
			r := regionOf(l.To)
			byRegion[r] = append(byRegion[r], l)
		}
		return byRegion
	})
	for _, r := range g.regions {
		r.subgraphs = triple[subgraph]{
			base:   r.subgraphOf(g.graphs.base, links.base[r]),
			mine:   r.subgraphOf(g.graphs.mine, links.mine[r]),
			theirs: r.subgraphOf(g.graphs.theirs, links.theirs[r]),
		}
	}
}

// regionFinder groups the changed links. It returns a function that gives the region of the links into a step,
// and adds that region to g.regions the first time.
func (g *graphMerger) regionFinder(changed []workflow.Link, addedOrDeleted map[string]bool) func(id string) *region {
	// A step's id stands for the way into it. That of an added or deleted step also stands for its exits.
	sets := disjointSets{}
	for _, l := range changed {
		if addedOrDeleted[l.From] {
			sets.union(l.From, l.To)
		} else {
			sets.union(l.From+" "+string(l.Exit), l.To)
		}
	}
	byRoot := map[string]*region{}
	return func(id string) *region {
		root := sets.find(id)
		if byRoot[root] == nil {
			byRoot[root] = &region{}
			g.regions = append(g.regions, byRoot[root])
		}
		return byRoot[root]
	}
}

// subgraphOf returns what a graph has of the region, given its links there.
func (r *region) subgraphOf(s stepGraph, links []workflow.Link) subgraph {
	runWhen := map[string]string{}
	for _, id := range r.runWhenChanged {
		runWhen[id] = s.runWhen[id]
	}
	return subgraph{steps: filter(r.steps, s.steps.Has), links: links, runWhen: runWhen}
}

// maxRegionsTried bounds the search of findUnsafeRegions, which compiles the workflow twice for each region.
const maxRegionsTried = 24

// findUnsafeRegions lists regions that are each fine alone, but make a safe graph only if they come from one side.
// All the regions together always do, since the graph is then that side's own. It leaves out as many as it can.
func (g *graphMerger) findUnsafeRegions(choices regionChoices) []*region {
	unsafe := g.regions
	for _, r := range g.regions[:min(len(g.regions), maxRegionsTried)] {
		rest := filter(unsafe, func(other *region) bool { return other != r })
		if g.isSafe(choices.with(rest, Mine)) && g.isSafe(choices.with(rest, Theirs)) {
			unsafe = rest
		}
	}
	return unsafe
}

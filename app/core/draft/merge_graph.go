package draft

import (
	"maps"
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// stepGraph is the graph of a workflow or a playbook: which steps it has, and how they are connected.
type stepGraph struct {
	// steps has each step as it is written, under its id.
	steps *value.Object
	links []workflow.Link
	// runWhen has that field of each step that sets it.
	runWhen map[string]string
	// hasInvalidLinks has the ids of the steps whose links are invalid, and workflow.StartID if the start is.
	hasInvalidLinks map[string]bool
}

func newStepGraph(spec *value.Object) stepGraph {
	s := stepGraph{steps: value.NewObject(), runWhen: map[string]string{}, hasInvalidLinks: map[string]bool{}}
	steps, _ := stepsOf(spec)
	for _, step := range steps {
		s.steps.Set(idOf(step), step)
		if runWhen := step.Text("runWhen"); runWhen != "" {
			s.runWhen[idOf(step)] = runWhen
		}
	}
	if !spec.Has("steps") {
		s.links = treeLinks(resource.NewPlaybook(spec))
		return s
	}
	var problems problem.List
	s.links = workflow.Compile(spec, field.Checker{List: &problems}).Links()
	for _, p := range problems.All() {
		switch {
		case p.Warning:
			continue
		case p.Path.HasPrefix("start"):
			s.hasInvalidLinks[workflow.StartID] = true
		case len(p.Path) > 2 && p.Path[0] == "steps" && slices.Contains(workflow.LinkFields, p.Path[2]):
			step, _ := value.Child(spec.List("steps"), p.Path[1])
			s.hasInvalidLinks[idOf(asObject(step))] = true
		}
	}
	return s
}

// placementFields lists the fields that say where a step stands, and not what it does.
var placementFields = append([]string{"position"}, workflow.LinkFields...)

// contentOf returns a step with only the fields that say what it does.
func contentOf(step *value.Object) *value.Object { return step.Without(placementFields...) }

// graphMerger merges the steps and links of a playbook, or of one workflow without the inline workflows in it.
type graphMerger struct {
	*merger
	// at is the path to the steps.
	at     problem.Path
	graphs triple[stepGraph]
	// spec is the merged spec, whose steps and links are yet to be filled in.
	spec *value.Object
	// steps has every step of either side under its id, with the merged fields of those that both have.
	steps *value.Object
	// untouched has the links that neither side has changed, and regions has all the rest.
	untouched []workflow.Link
	regions   []*region
}

// mergeGraph merges the fields of each step, and separately the graph. It takes each region of the graph from the side
// that changed it, combines the two where both did, and has a clash where that fails. It then checks the whole.
func (m *merger) mergeGraph(specs triple[*value.Object], at problem.Path) *value.Object {
	_, toSteps := stepsOf(specs.mine)
	g := &graphMerger{merger: m, at: at.Key(toSteps...), graphs: mapTriple(specs, newStepGraph)}
	g.spec = m.mergeMembers(specs, at, []string{"steps", "start", "flow"})
	g.mergeSteps()
	g.findRegions()

	earlierClashes := len(m.clashes)
	choices := regionChoices{}
	for _, r := range g.regions {
		if !g.combine(r) {
			choices[r] = g.resolve(g.clashOver(r))
		}
	}
	if Unsettled(m.clashes[earlierClashes:]) == 0 && !g.isSafe(choices) {
		unsafe := g.findUnsafeRegions(choices)
		chosen := g.resolve(g.clashOver(unsafe...))
		choices = choices.with(unsafe, chosen)
	}
	merged := g.mergedGraph(choices)
	if isPlaybook(m.documents.mine) {
		merged.links = g.orderChildren(merged)
	}
	return g.write(merged)
}

// allLinks returns the links of all three graphs, with repeats.
func (g *graphMerger) allLinks() []workflow.Link {
	return slices.Concat(g.graphs.base.links, g.graphs.mine.links, g.graphs.theirs.links)
}

// mergeSteps sets g.steps.
func (g *graphMerger) mergeSteps() {
	g.steps = value.NewObject()
	for _, id := range mergeOrder(mapTriple(g.graphs, func(s stepGraph) []string { return s.steps.Keys() })) {
		step := mapTriple(g.graphs, func(s stepGraph) *value.Object { return s.steps.Object(id) })
		switch {
		case step.mine == nil:
			g.steps.Set(id, step.theirs)
		case step.theirs == nil:
			g.steps.Set(id, step.mine)
		default:
			g.steps.Set(id, g.mergeStep(step, g.at.Key(id)))
		}
	}
	g.unpinOverlapping()
}

func (g *graphMerger) mergeStep(step triple[*value.Object], at problem.Path) *value.Object {
	contents := mapTriple(step, func(s *value.Object) any { return contentOf(s) })
	_, isTrivial := mergeTrivially(contents)
	if !isTrivial && step.mine.Text("type") != step.theirs.Text("type") { // The fields of two types don't mix.
		return asObject(g.resolveValue(contents, at))
	}
	return g.mergeMembers(step, at, placementFields)
}

// unpinOverlapping takes the position from a step that only the draft has, if it would hide one of theirs.
func (g *graphMerger) unpinOverlapping() {
	positionOf := func(id string) value.JSON { return value.Encode(g.steps.Object(id).Get("position")) }
	taken := map[value.JSON]bool{}
	for _, id := range g.graphs.theirs.steps.Keys() {
		taken[positionOf(id)] = true
	}
	for _, id := range g.steps.Keys() {
		if !g.graphs.theirs.steps.Has(id) && taken[positionOf(id)] {
			g.steps.Set(id, g.steps.Object(id).Without("position"))
		}
	}
}

// mergedGraph returns the graph with each region as its chosen side has it, or else combined.
func (g *graphMerger) mergedGraph(choices regionChoices) stepGraph {
	return g.assemble(func(r *region) subgraph {
		if side, ok := choices[r]; ok {
			return r.subgraphs.of(side)
		}
		return r.combined
	})
}

// assemble builds a whole graph from the untouched links and the subgraph that pick returns for each region.
func (g *graphMerger) assemble(pick func(*region) subgraph) stepGraph {
	links := slices.Clone(g.untouched)
	runWhen := maps.Clone(g.graphs.base.runWhen)
	leftOut := map[string]bool{}
	for _, r := range g.regions {
		picked := pick(r)
		links = append(links, picked.links...)
		for _, id := range r.steps {
			leftOut[id] = !slices.Contains(picked.steps, id)
		}
		for _, id := range r.runWhenChanged {
			runWhen[id] = picked.runWhen[id]
		}
	}
	steps := value.NewObject()
	for id, step := range g.steps.All() {
		if !leftOut[id] {
			steps.Set(id, step)
		}
	}
	for id, step := range g.graphs.base.steps.All() {
		if !leftOut[id] && !steps.Has(id) { // Both sides deleted it, but its region was picked from the base.
			steps.Set(id, step)
		}
	}
	return stepGraph{steps: steps, links: distinct(links), runWhen: runWhen}
}

// write returns the merged spec with the steps and links of a graph. It first tries to keep each step's links as they
// are written. If the two sides' ways of writing them don't go together, it writes them all anew.
func (g *graphMerger) write(s stepGraph) *value.Object {
	spec := g.spec.Without()
	if isPlaybook(g.documents.mine) {
		spec.Set("flow", treeFlow(s.copySteps(), s.links))
		return spec
	}
	spec.Set("steps", s.copySteps())
	s.writeLinks(spec, compile(spec).Links())
	if written := newStepGraph(spec); sameLinks(written.links, s.links) && len(written.hasInvalidLinks) == 0 {
		return spec
	}
	spec.Delete("start")
	spec.Set("steps", s.copySteps(workflow.LinkFields...))
	s.writeLinks(spec, nil)
	return spec
}

// copySteps returns shallow copies of the graph's steps, without the given fields.
func (s stepGraph) copySteps(without ...string) []any {
	steps := []any{}
	for _, step := range s.steps.All() {
		steps = append(steps, asObject(step).Without(without...))
	}
	return steps
}

// writeLinks gives a spec the links of the graph, in place of its current ones.
func (s stepGraph) writeLinks(spec *value.Object, current []workflow.Link) {
	// Writing routes may declare a switch's cases as one side had them. It does so in a copy, which is then dropped.
	switchBlocks := map[string]*value.Object{}
	for _, step := range spec.Objects("steps") {
		if block := step.Object(workflow.Switch.Name); block != nil {
			switchBlocks[idOf(step)] = block
			step.Set(workflow.Switch.Name, block.Without())
		}
	}
	// The links that stay come first, so that a step whose links are unchanged is not rewritten.
	wanted := setOf(s.links)
	kept := filter(current, func(l workflow.Link) bool { return wanted[l] })
	links := linkEditor{spec: spec, original: current, links: distinct(append(kept, s.links...))}
	links.write()

	for _, step := range spec.Objects("steps") {
		if block := switchBlocks[idOf(step)]; block != nil {
			step.Set(workflow.Switch.Name, block)
		}
		if runWhen := s.runWhen[idOf(step)]; runWhen != "" && step.Has("needs") {
			step.Set("runWhen", runWhen)
		} else {
			step.Delete("runWhen")
		}
	}
}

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

// shape is the graph of a workflow or a playbook: which steps it has, and how they are connected.
type shape struct {
	// steps has each step as it is written, under its id.
	steps *value.Object
	links []workflow.Link
	// rules has the runWhen of each step that says one.
	rules map[string]string
	// miswired has the steps whose links are invalid. StartID stands for the start.
	miswired map[string]bool
}

func shapeOf(spec *value.Object) shape {
	s := shape{steps: value.NewObject(), rules: map[string]string{}, miswired: map[string]bool{}}
	steps, _ := stepsOf(spec)
	for _, step := range steps {
		s.steps.Set(idOf(step), step)
		if rule := step.Text("runWhen"); rule != "" {
			s.rules[idOf(step)] = rule
		}
	}
	if !spec.Has("steps") {
		s.links = treeLinks(resource.NewPlaybook(spec))
		return s
	}
	var problems problem.List
	def := workflow.Compile(spec, field.Checker{List: &problems})
	s.links = def.Links()
	for _, p := range problems.All() {
		switch {
		case p.Warning:
		case p.Path.HasPrefix("start"):
			s.miswired[workflow.StartID] = true
		case len(p.Path) > 2 && p.Path[0] == "steps" && slices.Contains(workflow.LinkFields, p.Path[2]):
			step, _ := value.Child(spec.List("steps"), p.Path[1])
			s.miswired[idOf(asObject(step))] = true
		}
	}
	return s
}

// placement is the fields that say where a step stands, and not what it does.
var placement = append([]string{"position"}, workflow.LinkFields...)

// graphMerge is the merge of one workflow, without the inline workflows in it, or of a playbook.
type graphMerge struct {
	*merger
	// at is the path to the steps.
	at     problem.Path
	shapes three[shape]
	// frame is the merged spec, whose steps and links are yet to be filled in.
	frame *value.Object
	// contents has every step of either side, with the merged fields of those that both have.
	contents *value.Object
	// untouched has the links that neither side has changed, and regions has all the rest.
	untouched []workflow.Link
	regions   []*region
}

// mergeGraph merges the fields of each step, and apart from them the graph. It takes each region of the graph from
// the side that changed it, combines the two where both did, and asks where that fails. It then checks the whole.
func (m *merger) mergeGraph(specs three[*value.Object], at problem.Path) *value.Object {
	_, path := stepsOf(specs.mine)
	g := &graphMerge{merger: m, at: at.Key(path...), shapes: mapThree(specs, shapeOf)}
	g.frame = m.mergeMembers(specs, at, []string{"steps", "start", "flow"})
	g.mergeContents()
	g.findRegions()
	asked := len(m.clashes)
	choices := map[*region]Side{}
	for _, r := range g.regions {
		if !g.combine(r) {
			choices[r] = g.ask(g.clashOver([]*region{r}))
		}
	}
	if Unsettled(m.clashes[asked:]) == 0 && !g.isSound(choices) {
		culprits := g.findCulprits(choices)
		choices = withChoice(choices, culprits, g.ask(g.clashOver(culprits)))
	}
	merged := g.outcome(choices)
	if m.playbook {
		merged.links = g.orderChildren(merged)
	}
	return g.write(merged)
}

func (g *graphMerge) mergeContents() {
	all := mapThree(g.shapes, func(s shape) *value.Object { return s.steps })
	g.contents = value.NewObject()
	for _, id := range mergeOrder(mapThree(all, (*value.Object).Keys)) {
		steps := mapThree(memberOf(all, id), asObject)
		switch {
		case steps.mine == nil:
			g.contents.Set(id, steps.theirs)
		case steps.theirs == nil:
			g.contents.Set(id, steps.mine)
		default:
			g.contents.Set(id, g.mergeStep(steps, g.at.Key(id)))
		}
	}
	g.separateStacked()
}

func (g *graphMerge) mergeStep(steps three[*value.Object], at problem.Path) *value.Object {
	contents := mapThree(steps, func(step *value.Object) any { return step.Without(placement...) })
	_, settled := oneChange(contents)
	if !settled && steps.mine.Text("type") != steps.theirs.Text("type") { // The fields of two types don't mix.
		return asObject(g.askValue(contents, at))
	}
	return g.mergeMembers(steps, at, placement)
}

// separateStacked lets the layout place a new step of the draft that would hide another.
func (g *graphMerge) separateStacked() {
	taken := map[value.JSON]bool{}
	for id, step := range g.contents.All() {
		if g.shapes.theirs.steps.Has(id) {
			taken[value.Encode(asObject(step).Get("position"))] = true
		}
	}
	for id, step := range g.contents.All() {
		if !g.shapes.theirs.steps.Has(id) && taken[value.Encode(asObject(step).Get("position"))] {
			g.contents.Set(id, asObject(step).Without("position"))
		}
	}
}

// outcome is the merged graph: each region as its chosen side has it, or else combined.
func (g *graphMerge) outcome(choices map[*region]Side) shape {
	return g.assemble(func(r *region) part {
		if side, chosen := choices[r]; chosen {
			return r.parts.of(side)
		}
		return r.combined
	})
}

// assemble builds a whole graph from one part of each region.
func (g *graphMerge) assemble(partOf func(*region) part) shape {
	whole := shape{steps: value.NewObject(), links: slices.Clone(g.untouched), rules: maps.Clone(g.shapes.base.rules)}
	missing := map[string]bool{}
	for _, r := range g.regions {
		p := partOf(r)
		whole.links = append(whole.links, p.links...)
		for _, id := range r.steps {
			missing[id] = !slices.Contains(p.steps, id)
		}
		for _, id := range r.ruled {
			whole.rules[id] = p.rules[id]
		}
	}
	for id, step := range g.contents.All() {
		if !missing[id] {
			whole.steps.Set(id, step)
		}
	}
	for id, step := range g.shapes.base.steps.All() {
		if !missing[id] && !whole.steps.Has(id) { // Both sides deleted it, but a part of the base has it.
			whole.steps.Set(id, step)
		}
	}
	whole.links = distinct(whole.links)
	return whole
}

// write makes a spec of a graph. A step whose links are as it spells them stays as it is written, unless the
// spellings of the two sides don't go together.
func (g *graphMerge) write(s shape) *value.Object {
	spec := g.frame.Without()
	if g.playbook {
		spec.Set("flow", treeFlow(copySteps(s), s.links))
		return spec
	}
	spec.Set("steps", copySteps(s))
	writeLinks(spec, s, compileQuietly(spec).Links())
	if written := shapeOf(spec); sameLinks(written.links, s.links) && len(written.miswired) == 0 {
		return spec
	}
	spec.Delete("start")
	spec.Set("steps", copySteps(s, workflow.LinkFields...))
	writeLinks(spec, s, nil)
	return spec
}

func copySteps(s shape, without ...string) []any {
	steps := []any{}
	for _, step := range s.steps.All() {
		steps = append(steps, asObject(step).Without(without...))
	}
	return steps
}

// writeLinks gives a spec the links of a graph, in place of those that it spells now.
func writeLinks(spec *value.Object, s shape, spelled []workflow.Link) {
	// Writing routes may spell out a switch's cases, which would fix them as one side had them.
	blocks := map[string]any{}
	for _, step := range spec.Objects("steps") {
		if block := step.Object(workflow.Switch.Name); block != nil {
			blocks[idOf(step)] = block
			step.Set(workflow.Switch.Name, block.Without())
		}
	}
	wanted := setOf(s.links)
	links := distinct(append(only(spelled, func(l workflow.Link) bool { return wanted[l] }), s.links...))
	_ = (&wiring{spec: spec, before: spelled, links: links}).write(nil) // It returns only the error that it is given.
	for _, step := range spec.Objects("steps") {
		if block := blocks[idOf(step)]; block != nil {
			step.Set(workflow.Switch.Name, block)
		}
		if rule := s.rules[idOf(step)]; rule != "" && step.Has("needs") {
			step.Set("runWhen", rule)
		} else {
			step.Delete("runWhen")
		}
	}
}

// stepsPath leads to the steps of the workflow that within leads to, or to a playbook's nodes.
func (m *merger) stepsPath(within []string) problem.Path {
	path := problem.Path{"spec"}
	for _, id := range within {
		path = path.Key("steps", id, workflow.Subworkflow.Name, "inline")
	}
	_, steps := stepsOf(SpecAt(m.documents.mine, within))
	return path.Key(steps...)
}

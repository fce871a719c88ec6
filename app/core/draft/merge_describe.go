package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// subject names the value at a path as the forms do.
func (m *merger) subject(at problem.Path) string {
	return strings.Join(Labels(m.documents.mine, at), " › ")
}

// describeValue returns the whole of a value, for a person to read.
func describeValue(v any) string {
	if isAbsent(v) {
		return "(removed)"
	}
	if text, ok := v.(string); ok && text != "" {
		return value.Printable(text)
	}
	return value.Encode(v).Indented()
}

// anyStep returns the step with an id, even if both sides deleted it.
func (g *graphMerger) anyStep(id string) *value.Object {
	return cmp.Or(g.steps.Object(id), g.graphs.base.steps.Object(id), value.NewObject("id", id))
}

// name returns what a clash calls a step.
func (g *graphMerger) name(id string) string {
	if id == workflow.StartID {
		return "Start"
	}
	return "“" + nameOf(g.anyStep(id)) + "”"
}

func (g *graphMerger) joinNames(ids []string, separator string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = g.name(id)
	}
	return strings.Join(names, separator)
}

// shortList names the first few steps, and counts the rest.
func (g *graphMerger) shortList(ids []string) string {
	const maxNamed = 3
	if len(ids) <= maxNamed {
		return g.joinNames(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", g.joinNames(ids[:maxNamed], ", "), len(ids)-maxNamed)
}

// clashOver returns the clash that asks which side's version of some regions is to be kept.
func (g *graphMerger) clashOver(regions ...*region) Clash {
	var deleted, affected, mine, theirs []string
	for _, r := range regions {
		deleted = append(deleted, r.subgraphs.base.steps...)
		for _, s := range r.subgraphs.all() {
			affected = append(affected, endsOf(s.links)...)
		}
		affected = slices.Concat(affected, r.runWhenChanged, r.steps)
		mine = append(mine, g.describeRegion(r, Mine)...)
		theirs = append(theirs, g.describeRegion(r, Theirs)...)
	}
	clash := Clash{Mine: strings.Join(mine, "\n"), Theirs: strings.Join(theirs, "\n")}
	if len(deleted) > 0 {
		clash.Path = g.at.Key(deleted[0])
		clash.Subject = "What becomes of " + g.shortList(deleted)
		return clash
	}
	clash.Path = g.at.Key(affected[0])
	clash.Subject = "What leads to " + g.shortList(distinct(affected))
	return clash
}

var runWhenPhrases = map[workflow.RunWhen]string{
	workflow.All:    "starts when all that it needs have completed",
	workflow.Any:    "starts when any that it needs has completed",
	workflow.Always: "always starts, whatever became of the steps that it needs",
}

// describeRegion returns lines that say what choosing a side would make of a region.
func (g *graphMerger) describeRegion(r *region, side Side) []string {
	own, other := r.subgraphs.of(side), r.subgraphs.of(side.other())
	var lines []string
	for _, id := range r.steps {
		lines = append(lines, g.describeStep(side, id))
	}
	for _, l := range own.links {
		line := g.describeExit(l) + " → " + g.name(l.To)
		if l.Kind == workflow.ByNeed {
			line += ", which needs it"
		}
		lines = append(lines, line)
	}
	exists := func(id string) bool { return id == workflow.StartID || g.graphs.of(side).steps.Has(id) }
	for _, l := range other.links {
		if exists(l.From) && exists(l.To) && !containsExit(linksInto(own.links, l.To), l) {
			lines = append(lines, "No connection from "+g.describeExit(l)+" to "+g.name(l.To))
		}
	}
	for _, id := range filter(r.runWhenChanged, exists) {
		runWhen := cmp.Or(workflow.RunWhen(own.runWhen[id]), workflow.All)
		lines = append(lines, g.name(id)+" "+runWhenPhrases[runWhen])
	}
	return lines
}

// describeStep says what a side does with a step that was added or deleted.
func (g *graphMerger) describeStep(side Side, id string) string {
	before, after := g.graphs.base.steps.Object(id), g.graphs.of(side).steps.Object(id)
	switch {
	case before == nil && after == nil:
		return "Leave out " + g.name(id)
	case before == nil:
		return "Add " + g.name(id)
	case after == nil:
		return "Delete " + g.name(id)
	case !g.isEditedBy(side, id):
		return "Keep " + g.name(id)
	}
	changes := g.describeChanges(side, contentOf(before), contentOf(after), g.at.Key(id))
	return "Keep " + g.name(id) + ", with " + strings.Join(changes, "; ")
}

// describeChanges lists the values that a side has changed in one of its steps.
func (g *graphMerger) describeChanges(side Side, before, after any, at problem.Path) []string {
	if value.Identical(before, after) {
		return nil
	}
	if TypeOf(before) != Object || TypeOf(after) != Object {
		labels := Labels(g.documents.of(side), at)
		return []string{labels[len(labels)-1] + ": " + value.Shorten(describeValue(after), 300)}
	}
	old, current := asObject(before), asObject(after)
	var changes []string
	for _, key := range distinct(append(current.Keys(), old.Keys()...)) {
		changes = append(changes, g.describeChanges(side, memberOf(old, key), memberOf(current, key), at.Key(key))...)
	}
	return changes
}

// describeExit names where a link begins.
func (g *graphMerger) describeExit(l workflow.Link) string {
	stepType := stepTypeOf(g.anyStep(l.From))
	if l.Exit == workflow.Success || stepType == nil {
		return g.name(l.From)
	}
	return g.name(l.From) + " (" + (&workflow.Step{Type: stepType}).ExitLabel(l.Exit) + ")"
}

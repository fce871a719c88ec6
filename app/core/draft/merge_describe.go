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

// step is any step of the merge, even one that both sides deleted.
func (g *graphMerge) step(id string) *value.Object {
	return cmp.Or(g.contents.Object(id), g.shapes.base.steps.Object(id), value.NewObject("id", id))
}

func (g *graphMerge) name(id string) string {
	if id == workflow.StartID {
		return "Start"
	}
	return "“" + nameOf(g.step(id)) + "”"
}

// maxNamed is how many steps the subject of a clash names.
const maxNamed = 3

// clashOver asks which side's version of some regions is to stand.
func (g *graphMerge) clashOver(regions []*region) Clash {
	var deleted, ends, mine, theirs []string
	for _, r := range regions {
		deleted = append(deleted, r.parts.base.steps...)
		for _, l := range slices.Concat(r.parts.base.links, r.parts.mine.links, r.parts.theirs.links) {
			ends = append(ends, l.To)
		}
		ends = slices.Concat(ends, r.ruled, r.steps)
		mine = append(mine, g.describe(r, Mine)...)
		theirs = append(theirs, g.describe(r, Theirs)...)
	}
	about, subject := distinct(ends), "What leads to "
	if len(deleted) > 0 {
		about, subject = deleted, "What becomes of "
	}
	var names []string
	for _, id := range about[:min(len(about), maxNamed)] {
		names = append(names, g.name(id))
	}
	subject += strings.Join(names, ", ")
	if len(about) > maxNamed {
		subject += fmt.Sprintf(" and %d more", len(about)-maxNamed)
	}
	return Clash{Path: g.at.Key(about[0]), Subject: subject, Mine: strings.Join(mine, "\n"), Theirs: strings.Join(theirs, "\n")}
}

// describe says what choosing a side would make of a region, as far as the other side differs.
func (g *graphMerge) describe(r *region, side Side) (lines []string) {
	own, other := r.parts.of(side), r.parts.of(side.other())
	for _, id := range r.steps {
		lines = append(lines, g.describeStep(side, id))
	}
	for _, l := range own.links {
		lines = append(lines, g.source(l)+" → "+g.name(l.To)+kindWords[l.Kind])
	}
	exists := func(id string) bool { return id == workflow.StartID || g.shapes.of(side).steps.Has(id) }
	for _, l := range other.links {
		kept := slices.ContainsFunc(own.links, func(k workflow.Link) bool { return sameExit(k, l) && k.To == l.To })
		if !kept && exists(l.From) && exists(l.To) {
			lines = append(lines, "No connection from "+g.source(l)+" to "+g.name(l.To))
		}
	}
	for _, id := range r.ruled {
		if exists(id) {
			lines = append(lines, g.name(id)+" "+ruleWords[workflow.RunWhen(cmp.Or(own.rules[id], string(workflow.All)))])
		}
	}
	return lines
}

var (
	kindWords = map[workflow.LinkKind]string{workflow.ByNeed: ", which needs it"}
	ruleWords = map[workflow.RunWhen]string{
		workflow.All:    "starts when all that it needs have completed",
		workflow.Any:    "starts when any that it needs has completed",
		workflow.Always: "always starts, whatever became of the steps that it needs",
	}
)

func (g *graphMerge) describeStep(side Side, id string) string {
	was, now := g.shapes.base.steps.Object(id), g.shapes.of(side).steps.Object(id)
	switch {
	case was == nil && now == nil:
		return "Leave out " + g.name(id)
	case was == nil:
		return "Add " + g.name(id)
	case now == nil:
		return "Delete " + g.name(id)
	case !g.edited(side, id):
		return "Keep " + g.name(id)
	}
	changes := g.describeChanges(side, was.Without(placement...), now.Without(placement...), g.at.Key(id))
	return "Keep " + g.name(id) + ", with " + strings.Join(changes, "; ")
}

// describeChanges lists the values that a side has changed in one of its steps.
func (g *graphMerge) describeChanges(side Side, was, now any, at problem.Path) (changes []string) {
	if value.Identical(was, now) {
		return nil
	}
	if TypeOf(was) != Object || TypeOf(now) != Object {
		labels := Labels(g.documents.of(side), at)
		return []string{labels[len(labels)-1] + ": " + value.Shorten(shown(now), 300)}
	}
	objects := three[*value.Object]{base: asObject(was), mine: asObject(now)}
	for _, key := range distinct(append(objects.mine.Keys(), objects.base.Keys()...)) {
		members := memberOf(objects, key)
		changes = append(changes, g.describeChanges(side, members.base, members.mine, at.Key(key))...)
	}
	return changes
}

// source names where a link begins.
func (g *graphMerge) source(l workflow.Link) string {
	stepType := typeOf(g.step(l.From))
	if l.Exit == workflow.Success || stepType == nil {
		return g.name(l.From)
	}
	return g.name(l.From) + " (" + (&workflow.Step{Type: stepType}).ExitLabel(l.Exit) + ")"
}

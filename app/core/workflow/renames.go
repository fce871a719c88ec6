package workflow

import (
	"maps"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Renames tells which steps have another id in after than in before, as a map from the old id to the new.
// It looks at one workflow's own steps, and not into inline workflows. Either definition may have problems.
//
// A version doesn't record how it was edited, so this compares the steps. A renamed step has the same type, and either
// the same content, or more than half of it and the same neighbours. Where two steps fit equally, it names neither.
// An old id may still be in use, by a new step or after a swap.
func Renames(before, after *Definition) map[string]string {
	return MatchRenamed(before.Outlines(), after.Outlines())
}

// SpecRenames is Renames for two specs.
func SpecRenames(before, after *value.Object) map[string]string {
	compile := func(spec *value.Object) *Definition { return Compile(spec, field.Checker{List: &problem.List{}}) }
	return Renames(compile(before), compile(after))
}

// Outline is what a node of a graph can be recognised by when its id has changed.
type Outline struct {
	ID, Type string
	// Content is what the node says, apart from its id, its position and its links.
	Content *value.Object
	// Reads lists the nodes whose ids appear in Content's templates.
	Reads []string
	// In and Out are the links that end and begin at the node.
	In, Out []Link
}

// Outlines describes each step for MatchRenamed.
func (d *Definition) Outlines() []Outline {
	in := map[string][]Link{}
	out := map[string][]Link{}
	for _, l := range d.Links() {
		in[l.To] = append(in[l.To], l)
		out[l.From] = append(out[l.From], l)
	}
	var outlines []Outline
	for _, s := range d.Steps {
		outlines = append(outlines, Outline{
			ID:      s.ID,
			Type:    s.Type.Name,
			Content: s.Spec.Without(LinkFields...).Without("id", "type", "position"),
			Reads:   s.StepsRead(),
			In:      in[s.ID],
			Out:     out[s.ID],
		})
	}
	return outlines
}

// MatchRenamed is Renames for the nodes of any graph.
func MatchRenamed(before, after []Outline) map[string]string {
	m := newMatcher(before, after)
	for matched := true; matched; {
		matched = m.matchOnce()
	}
	maps.DeleteFunc(m.newID, func(from, to string) bool { return from == to })
	return m.newID
}

package workflow

import (
	"maps"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// LinkFields are the fields in which a step says how it is connected.
var LinkFields = []string{
	string(Next), string(IfTrue), string(IfFalse), string(OnCase), string(OnError), "needs", "runWhen", "elseOf",
}

// Renames tells which steps have another id in after than in before, as a map from the old id to the new.
// It looks at one workflow's own steps, and not into inline workflows. Either definition may have problems.
//
// A version doesn't record how it was edited, so this goes by evidence: a step of the same type that says the
// same, or that says more than half the same and stands in the same place. Where two steps fit equally, it names neither.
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
	in, out := map[string][]Link{}, map[string][]Link{}
	for _, l := range d.Links() {
		in[l.To] = append(in[l.To], l)
		out[l.From] = append(out[l.From], l)
	}
	var outlines []Outline
	for _, s := range d.Steps {
		content := s.Spec.Without(LinkFields...).Without("id", "type", "position")
		outlines = append(outlines, Outline{
			ID: s.ID, Type: s.Type.Name, Content: content, Reads: s.StepsRead(), In: in[s.ID], Out: out[s.ID],
		})
	}
	return outlines
}

// MatchRenamed is Renames for the nodes of any graph.
func MatchRenamed(before, after []Outline) map[string]string {
	m := newMatcher(before, after)
	for m.matchOnce() {
	}
	maps.DeleteFunc(m.newID, func(from, to string) bool { return from == to })
	return m.newID
}

// candidate is a node that may have been renamed.
type candidate struct {
	Outline
	// facts has one entry for each single value in the content, with its path.
	facts map[string]bool
}

// maxPairs bounds the comparisons of one match. Past it, only what was matched so far counts.
const maxPairs = 4_000_000

type matcher struct {
	before, after []*candidate
	// newID has the nodes that are matched so far, under their old ids.
	newID map[string]string
	// oldByID and newByID have the candidates that are still unmatched.
	oldByID, newByID map[string]*candidate
	pairs            int
}

// newMatcher settles the nodes that have kept their id and their content.
func newMatcher(before, after []Outline) *matcher {
	m := &matcher{newID: map[string]string{}, oldByID: map[string]*candidate{}, newByID: map[string]*candidate{}}
	for _, o := range after {
		m.newByID[o.ID] = &candidate{Outline: o, facts: factsOf(o)}
	}
	for _, o := range before {
		old, namesake := &candidate{Outline: o, facts: factsOf(o)}, m.newByID[o.ID]
		if namesake != nil && namesake.Type == o.Type && maps.Equal(namesake.facts, old.facts) {
			delete(m.newByID, o.ID)
			continue
		}
		m.oldByID[o.ID] = old
		m.before = append(m.before, old)
	}
	for _, o := range after {
		if c := m.newByID[o.ID]; c != nil {
			m.after = append(m.after, c)
		}
	}
	return m
}

// factsOf leaves out the ids of the steps that a template reads, since those may have been renamed too.
func factsOf(o Outline) map[string]bool {
	facts := map[string]bool{}
	var collect func(path string, v any)
	collect = func(path string, v any) {
		members, _ := v.(*value.Object)
		for key, member := range members.All() {
			collect(path+"/"+key, member)
		}
		items, _ := v.([]any)
		for _, item := range items {
			collect(path+"/*", item)
		}
		if members == nil && len(items) == 0 {
			facts[path+"="+string(value.Encode(v))] = true
		}
	}
	collect("", value.MapText(o.Content, func(text string) string {
		for _, id := range o.Reads {
			for _, root := range []string{"steps", "tasks"} {
				text = template.Rename(text, false, []string{root, id}, "_")
				text = template.Rename(text, true, []string{root, id}, "_")
			}
		}
		return text
	}))
	return facts
}

// favourite is the best partner that a candidate has found.
type favourite struct {
	partner *candidate
	score   float64
	tied    bool
}

func (f favourite) consider(partner *candidate, score float64) favourite {
	if score > f.score {
		return favourite{partner: partner, score: score}
	}
	f.tied = f.tied || score == f.score
	return f
}

// matchOnce pairs the candidates that fit each other better than any other, and reports whether there were any.
// Each pair is evidence for its neighbours in the next round.
func (m *matcher) matchOnce() bool {
	m.pairs += len(m.before) * len(m.after)
	if m.pairs > maxPairs {
		return false
	}
	best := map[*candidate]favourite{}
	for _, old := range m.before {
		for _, now := range m.after {
			if score := m.score(old, now); score > 0 {
				best[old] = best[old].consider(now, score)
				best[now] = best[now].consider(old, score)
			}
		}
	}
	matched := false
	for _, old := range m.before {
		now := best[old].partner
		if now == nil || best[old].tied || best[now].tied || best[now].partner != old {
			continue
		}
		matched = true
		m.newID[old.ID] = now.ID
		delete(m.oldByID, old.ID)
		delete(m.newByID, now.ID)
	}
	m.before = slices.DeleteFunc(m.before, func(c *candidate) bool { return m.oldByID[c.ID] == nil })
	m.after = slices.DeleteFunc(m.after, func(c *candidate) bool { return m.newByID[c.ID] == nil })
	return matched
}

// score is 0 if the two can't be taken for one node, and otherwise higher the better they fit.
func (m *matcher) score(old, now *candidate) float64 {
	if old.Type != now.Type || old.ID == now.ID {
		return 0
	}
	likeness := sharedPart(old.facts, now.facts)
	if likeness <= 0.5 {
		return 0
	}
	sameIn, sameOut := m.sharesSource(old, now), m.sharesTarget(old, now)
	if likeness < 1 && !sameIn && !sameOut || m.hasRival(old, now) {
		return 0
	}
	score := 4 * likeness
	for _, same := range []bool{sameIn, sameOut} {
		if same {
			score++
		}
	}
	return score
}

// hasRival reports whether the two are better explained as edits of the nodes that have their ids on the other
// side. An id passes to another node only with all that the node does, and only if its place goes along.
func (m *matcher) hasRival(old, now *candidate) bool {
	keeper, former := m.newByID[old.ID], m.oldByID[now.ID]
	kept := keeper != nil && keeper.Type == old.Type
	taken := former != nil && former.Type == now.Type
	if !kept && !taken {
		return false
	}
	if !maps.Equal(withoutName(old.facts), withoutName(now.facts)) {
		return true
	}
	return kept && (!m.sharesSource(old, now) || m.sharesSource(old, keeper))
}

func withoutName(facts map[string]bool) map[string]bool {
	rest := maps.Clone(facts)
	maps.DeleteFunc(rest, func(fact string, _ bool) bool { return strings.HasPrefix(fact, "/name=") })
	return rest
}

// sharedPart is how much of their facts two nodes have in common, from 0 to 1.
func sharedPart(a, b map[string]bool) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	shared := 0
	for fact := range a {
		if b[fact] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}

func (m *matcher) sharesSource(old, now *candidate) bool {
	return slices.ContainsFunc(old.In, func(was Link) bool {
		return slices.ContainsFunc(now.In, func(l Link) bool { return l.Exit == was.Exit && l.From == m.current(was.From) })
	})
}

func (m *matcher) sharesTarget(old, now *candidate) bool {
	return slices.ContainsFunc(old.Out, func(was Link) bool {
		return slices.ContainsFunc(now.Out, func(l Link) bool { return l.Exit == was.Exit && l.To == m.current(was.To) })
	})
}

func (m *matcher) current(id string) string {
	if renamed, ok := m.newID[id]; ok {
		return renamed
	}
	return id
}

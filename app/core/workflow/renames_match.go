package workflow

import (
	"maps"
	"slices"
	"strings"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

// candidate is a node that may have been renamed.
type candidate struct {
	Outline
	// leaves has an entry path=value for each single value in the content.
	leaves map[string]bool
}

// maxPairs bounds the comparisons of one match. Past it, only what was matched so far counts.
const maxPairs = 4_000_000

// matcher pairs the nodes of an old graph with those of a new one.
type matcher struct {
	before, after []*candidate
	// newID has the nodes that are matched so far, under their old ids.
	newID map[string]string
	// oldByID and newByID have the candidates that are still unmatched.
	oldByID, newByID map[string]*candidate
	// pairs counts the comparisons so far.
	pairs int
}

// newMatcher makes a candidate of each node, except for those that have kept both their id and their content.
func newMatcher(before, after []Outline) *matcher {
	m := &matcher{newID: map[string]string{}, oldByID: map[string]*candidate{}, newByID: map[string]*candidate{}}
	for _, o := range after {
		m.newByID[o.ID] = &candidate{Outline: o, leaves: leavesOf(o)}
	}
	for _, o := range before {
		old := &candidate{Outline: o, leaves: leavesOf(o)}
		sameID := m.newByID[o.ID]
		if sameID != nil && sameID.Type == o.Type && maps.Equal(sameID.leaves, old.leaves) {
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

// leavesOf flattens a node's content. It blanks the ids of the steps that its templates read,
// since those may have been renamed too.
func leavesOf(o Outline) map[string]bool {
	leaves := map[string]bool{}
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
			leaves[path+"="+string(value.Encode(v))] = true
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
	return leaves
}

// bestMatch is the best partner that a candidate has found.
type bestMatch struct {
	partner *candidate
	score   float64
	tied    bool
}

// consider returns the best match after one more partner has been scored.
func (b bestMatch) consider(partner *candidate, score float64) bestMatch {
	if score > b.score {
		return bestMatch{partner: partner, score: score}
	}
	b.tied = b.tied || score == b.score
	return b
}

// matchOnce pairs the candidates that fit each other better than any other, and reports whether there were any.
// Each pair is evidence for its neighbours in the next round.
func (m *matcher) matchOnce() bool {
	m.pairs += len(m.before) * len(m.after)
	if m.pairs > maxPairs {
		return false
	}
	best := map[*candidate]bestMatch{}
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
	likeness := similarity(old.leaves, now.leaves)
	if likeness <= 0.5 {
		return 0
	}
	sameSource := m.sharesSource(old, now)
	sameTarget := m.sharesTarget(old, now)
	if likeness < 1 && !sameSource && !sameTarget {
		return 0
	}
	if m.areEditsInPlace(old, now) {
		return 0
	}
	score := 4 * likeness
	if sameSource {
		score++
	}
	if sameTarget {
		score++
	}
	return score
}

// areEditsInPlace reports whether the two are better explained as edits of the nodes that have their ids in the other
// graph. An id that is still in use counts as renamed only if the content is unchanged and the links went along.
func (m *matcher) areEditsInPlace(old, now *candidate) bool {
	nowWithOldID := m.newByID[old.ID]
	oldWithNewID := m.oldByID[now.ID]
	oldIDStillUsed := nowWithOldID != nil && nowWithOldID.Type == old.Type
	newIDWasUsed := oldWithNewID != nil && oldWithNewID.Type == now.Type
	if !oldIDStillUsed && !newIDWasUsed {
		return false
	}
	if !maps.Equal(withoutName(old.leaves), withoutName(now.leaves)) {
		return true
	}
	return oldIDStillUsed && (!m.sharesSource(old, now) || m.sharesSource(old, nowWithOldID))
}

func withoutName(leaves map[string]bool) map[string]bool {
	rest := maps.Clone(leaves)
	maps.DeleteFunc(rest, func(leaf string, _ bool) bool { return strings.HasPrefix(leaf, "/name=") })
	return rest
}

// similarity returns how much of their leaves two nodes have in common, from 0 to 1.
func similarity(a, b map[string]bool) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	shared := 0
	for leaf := range a {
		if b[leaf] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}

func (m *matcher) sharesSource(old, now *candidate) bool {
	return slices.ContainsFunc(old.In, func(was Link) bool {
		return slices.ContainsFunc(now.In, func(l Link) bool {
			return l.Exit == was.Exit && l.From == m.currentID(was.From)
		})
	})
}

func (m *matcher) sharesTarget(old, now *candidate) bool {
	return slices.ContainsFunc(old.Out, func(was Link) bool {
		return slices.ContainsFunc(now.Out, func(l Link) bool {
			return l.Exit == was.Exit && l.To == m.currentID(was.To)
		})
	})
}

// currentID returns the new id of an old node, as far as it has been matched.
func (m *matcher) currentID(id string) string {
	if renamed, ok := m.newID[id]; ok {
		return renamed
	}
	return id
}

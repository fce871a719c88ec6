package draft

import (
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// merge takes the change of whichever side made one. Where both did, it merges member by member, or else asks.
func (m *merger) merge(v three[any], at problem.Path) any {
	if merged, settled := oneChange(v); settled {
		return merged
	}
	if TypeOf(v.mine) == Object && TypeOf(v.theirs) == Object {
		objects := mapThree(v, asObject)
		if m.isGraph(at) {
			return m.mergeGraph(objects, at)
		}
		return m.mergeMembers(objects, at, nil)
	}
	if isSet(v, at) {
		return mergeSets(v)
	}
	if lists := mapThree(v, keyed); lists.mine != nil && lists.theirs != nil {
		merged := []any{}
		for _, item := range m.mergeMembers(lists, at, nil).All() {
			merged = append(merged, item)
		}
		return merged
	}
	return m.askValue(v, at)
}

// oneChange settles a value that at most one side has changed, or that both have changed alike.
func oneChange(v three[any]) (merged any, settled bool) {
	if value.Identical(v.mine, v.base) {
		return v.theirs, true
	}
	return v.mine, value.Identical(v.theirs, v.base) || value.Identical(v.mine, v.theirs)
}

func (m *merger) askValue(v three[any], at problem.Path) any {
	mine, theirs := shown(v.mine), shown(v.theirs)
	if mine == theirs { // Such as the text "1" and the number 1.
		mine, theirs = value.Describe(v.mine), value.Describe(v.theirs)
	}
	return v.of(m.ask(Clash{Path: at, Subject: m.subject(at), Mine: mine, Theirs: theirs}))
}

// shown is the whole of a value, for a person to read.
func shown(v any) string {
	if v == (absent{}) {
		return "(removed)"
	}
	if text, isText := v.(string); isText && text != "" {
		return value.Printable(text)
	}
	return value.Encode(v).Indented()
}

func asObject(v any) *value.Object {
	o, _ := v.(*value.Object)
	return o
}

func memberOf(objects three[*value.Object], key string) three[any] {
	return mapThree(objects, func(o *value.Object) any {
		if v, present := o.Lookup(key); present {
			return v
		}
		return absent{}
	})
}

// mergeMembers merges objects. It asks nothing about the quiet keys: where both changed one, the draft's stands.
func (m *merger) mergeMembers(objects three[*value.Object], at problem.Path, quiet []string) *value.Object {
	merged := value.NewObject()
	for _, key := range mergeOrder(mapThree(objects, (*value.Object).Keys)) {
		var member any
		if slices.Contains(quiet, key) {
			member, _ = oneChange(memberOf(objects, key))
		} else {
			member = m.merge(memberOf(objects, key), at.Key(key))
		}
		if member != (absent{}) {
			merged.Set(key, member)
		}
	}
	return merged
}

// isGraph reports whether a path leads to a workflow, inline or not, or to a playbook's spec.
func (m *merger) isGraph(at problem.Path) bool {
	kind := m.documents.mine.Text("kind")
	if !at.HasPrefix("spec") || !resource.KindOf(kind).HasCanvas {
		return false
	}
	for rest := at[1:]; len(rest) > 0; rest = rest[4:] {
		if len(rest) < 4 || !rest.HasPrefix("steps", rest[1], workflow.Subworkflow.Name, "inline") {
			return false
		}
	}
	return true
}

// isSet is true of the lists whose order means nothing: tags, and the cases of a switch.
func isSet(v three[any], at problem.Path) bool {
	listOrAbsent := func(v any) bool { return TypeOf(v) == List || v == (absent{}) }
	if at.HasPrefix("metadata", "tags") {
		return listOrAbsent(v.mine) && listOrAbsent(v.theirs)
	}
	tail := at[max(len(at)-4, 0):]
	isCases := len(tail) == 4 && tail.HasPrefix("steps", tail[1], workflow.Switch.Name, "cases")
	return isCases && TypeOf(v.mine) == List && TypeOf(v.theirs) == List
}

func mergeSets(v three[any]) any {
	texts := mapThree(v, func(v any) []string { return value.NewObject("items", v).Texts("items") })
	present := mapThree(texts, setOf)
	merged := slices.DeleteFunc(mergeOrder(texts), func(text string) bool { return !survives(present, text) })
	if len(merged) == 0 {
		return absent{}
	}
	return value.List(merged)
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// survives reports whether something is in a merged set: both sides kept it, or one added it.
func survives[T comparable](sets three[map[T]bool], item T) bool {
	if sets.base[item] {
		return sets.mine[item] && sets.theirs[item]
	}
	return sets.mine[item] || sets.theirs[item]
}

// mergeOrder lists once each key that either side has. The side that reordered them leads, and the other's own
// keys keep their places among them.
func mergeOrder(keys three[[]string]) []string {
	lead, other := keys.mine, keys.theirs
	if sameOrder(keys.mine, keys.base) && !sameOrder(keys.theirs, keys.base) {
		lead, other = other, lead
	}
	inLead, before := setOf(lead), map[string][]string{}
	var waiting []string
	for _, key := range other {
		if !inLead[key] {
			waiting = append(waiting, key)
			continue
		}
		before[key] = append(before[key], waiting...)
		waiting = nil
	}
	var merged []string
	for _, key := range lead {
		merged = append(merged, before[key]...)
		merged = append(merged, key)
	}
	return distinct(append(merged, waiting...))
}

// sameOrder reports whether the keys that two lists share come in one order.
func sameOrder(a, b []string) bool {
	within := func(keys, others []string) []string {
		known := setOf(others)
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !known[key] })
	}
	return slices.Equal(within(a, b), within(b, a))
}

// distinct keeps the first of each item.
func distinct[T comparable](items []T) (kept []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// keyed is a list of named objects, such as inputs, as an object by those names; nil for any other value.
func keyed(v any) *value.Object {
	items, isList := v.([]any)
	byKey := value.NewObject()
	for _, item := range items {
		o := asObject(item)
		if key := idOf(o); key != "" {
			byKey.Set(key, o)
		} else if o.Text("name") != "" {
			byKey.Set(o.Text("name"), o)
		}
	}
	if !isList || byKey.Len() != len(items) {
		return nil
	}
	return byKey
}

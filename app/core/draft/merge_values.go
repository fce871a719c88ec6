package draft

import (
	"cmp"
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// merge takes the change of whichever side made one. Where both did, it merges member by member, or else has a clash.
func (m *merger) merge(v triple[any], at problem.Path) any {
	if merged, ok := mergeTrivially(v); ok {
		return merged
	}
	if TypeOf(v.mine) == Object && TypeOf(v.theirs) == Object {
		objects := mapTriple(v, asObject)
		if m.isGraph(at) {
			return m.mergeGraph(objects, at)
		}
		return m.mergeMembers(objects, at, nil)
	}
	if isUnordered(v, at) {
		return mergeSets(v)
	}
	if lists := mapTriple(v, indexByName); lists.mine != nil && lists.theirs != nil {
		merged := []any{}
		for _, item := range m.mergeMembers(lists, at, nil).All() {
			merged = append(merged, item)
		}
		return merged
	}
	return m.resolveValue(v, at)
}

// mergeTrivially merges a value that at most one side has changed, or that both have changed alike.
// For any other it returns the draft's value, and false.
func mergeTrivially(v triple[any]) (merged any, ok bool) {
	if value.Identical(v.mine, v.base) {
		return v.theirs, true
	}
	return v.mine, value.Identical(v.theirs, v.base) || value.Identical(v.mine, v.theirs)
}

// resolveValue records a clash over a whole value, and returns the value of the side that was chosen.
func (m *merger) resolveValue(v triple[any], at problem.Path) any {
	mine, theirs := describeValue(v.mine), describeValue(v.theirs)
	if mine == theirs { // They differ only in type, as the text "1" and the number 1 do.
		mine, theirs = value.Describe(v.mine), value.Describe(v.theirs)
	}
	chosen := m.resolve(Clash{Path: at, Subject: m.subject(at), Mine: mine, Theirs: theirs})
	return v.of(chosen)
}

// memberOf returns an object's member, or absent{}.
func memberOf(o *value.Object, key string) any {
	if v, ok := o.Lookup(key); ok {
		return v
	}
	return absent{}
}

// mergeMembers merges objects member by member. Where both sides changed one of preferMine, it keeps the draft's.
func (m *merger) mergeMembers(objects triple[*value.Object], at problem.Path, preferMine []string) *value.Object {
	merged := value.NewObject()
	for _, key := range mergeOrder(mapTriple(objects, (*value.Object).Keys)) {
		members := mapTriple(objects, func(o *value.Object) any { return memberOf(o, key) })
		var member any
		if slices.Contains(preferMine, key) {
			member, _ = mergeTrivially(members)
		} else {
			member = m.merge(members, at.Key(key))
		}
		if !isAbsent(member) {
			merged.Set(key, member)
		}
	}
	return merged
}

// isGraph reports whether a path leads to a workflow, inline or not, or to a playbook's spec.
func (m *merger) isGraph(at problem.Path) bool {
	kind := resource.KindOf(m.documents.mine.Text("kind"))
	if !at.HasPrefix("spec") || !kind.HasCanvas {
		return false
	}
	// Each inline workflow adds steps.ID.subworkflow.inline to the path.
	for keys := range slices.Chunk(at[1:], 4) {
		if !isStepField(keys, workflow.Subworkflow.Name, "inline") {
			return false
		}
	}
	return true
}

// isStepField reports whether keys are steps.ID.block.name, for any id.
func isStepField(keys []string, block, name string) bool {
	return len(keys) == 4 && keys[0] == "steps" && keys[2] == block && keys[3] == name
}

// isUnordered reports whether a value is a list whose order means nothing: tags, or the cases of a switch.
func isUnordered(v triple[any], at problem.Path) bool {
	if at.HasPrefix("metadata", "tags") {
		isListOrAbsent := func(v any) bool { return TypeOf(v) == List || isAbsent(v) }
		return isListOrAbsent(v.mine) && isListOrAbsent(v.theirs)
	}
	isCases := isStepField(lastN(at, 4), workflow.Switch.Name, "cases")
	return isCases && TypeOf(v.mine) == List && TypeOf(v.theirs) == List
}

// mergeSets merges lists of texts as sets. It returns absent{} if no text is left.
func mergeSets(v triple[any]) any {
	texts := mapTriple(v, textsOf)
	sets := mapTriple(texts, setOf)
	merged := filter(mergeOrder(texts), func(text string) bool { return survives(sets, text) })
	if len(merged) == 0 {
		return absent{}
	}
	return value.List(merged)
}

// textsOf returns the items of a list as text, and none for any other value.
func textsOf(v any) []string {
	items, _ := v.([]any)
	var texts []string
	for _, item := range items {
		texts = append(texts, value.Text(item))
	}
	return texts
}

// survives reports whether an item is in a merged set: both sides kept it, or one added it.
func survives[T comparable](sets triple[map[T]bool], item T) bool {
	return mergeFlag(mapTriple(sets, func(set map[T]bool) bool { return set[item] }))
}

// mergeFlag returns the value that either side has changed a flag to, or else that of the base.
func mergeFlag(flag triple[bool]) bool {
	if flag.base {
		return flag.mine && flag.theirs
	}
	return flag.mine || flag.theirs
}

// mergeOrder lists once each key that either side has. The side that reordered them decides the order, and the keys
// that only the other side has keep their places among them.
func mergeOrder(keys triple[[]string]) []string {
	leading, other := keys.mine, keys.theirs
	if sameOrder(keys.mine, keys.base) && !sameOrder(keys.theirs, keys.base) {
		leading, other = other, leading
	}
	// Each key that only the other side has goes before the next key that both have, or else last.
	inLeading := setOf(leading)
	before := map[string][]string{}
	var pending []string
	for _, key := range other {
		if !inLeading[key] {
			pending = append(pending, key)
			continue
		}
		before[key] = append(before[key], pending...)
		pending = nil
	}
	var merged []string
	for _, key := range leading {
		merged = append(merged, before[key]...)
		merged = append(merged, key)
	}
	return distinct(append(merged, pending...))
}

// sameOrder reports whether the keys that two lists share come in the same order in both.
func sameOrder(a, b []string) bool {
	inA, inB := setOf(a), setOf(b)
	isShared := func(key string) bool { return inA[key] && inB[key] }
	return slices.Equal(filter(a, isShared), filter(b, isShared))
}

// indexByName returns a list of objects, such as inputs, as one object with each under its id or its name.
// It returns nil for any other value, and for a list in which an item has no name of its own.
func indexByName(v any) *value.Object {
	items, ok := v.([]any)
	if !ok {
		return nil
	}
	byName := value.NewObject()
	for _, item := range items {
		o := asObject(item)
		name := cmp.Or(idOf(o), o.Text("name"))
		if name == "" || byName.Has(name) {
			return nil
		}
		byName.Set(name, o)
	}
	return byName
}

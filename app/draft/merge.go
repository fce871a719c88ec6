package draft

import (
	"slices"

	"millrace/app/problem"
	"millrace/app/value"
)

// Merge brings what someone else has saved since base into the draft, which then goes on from
// theirs. Where both changed one value, the draft's stands; clashes says where, and what they had.
func (s State) Merge(base, theirs State) (merged State, clashes []problem.Problem) {
	var m merger
	s = s.apartFrom(base.Object(), theirs.Object(), nil)
	document := m.merge(base.Object(), s.Object(), theirs.Object(), nil)
	return State{Document: value.Encode(document), Base: theirs.Base, Unnamed: s.Unnamed}, m.clashes
}

// apartFrom renames each new step whose id they have given to another, so that the two don't become one.
func (s State) apartFrom(base, theirs *value.Object, within []string) State {
	old, own, other := SpecAt(base, within), SpecAt(s.Object(), within), SpecAt(theirs, within)
	steps, _ := stepsOf(own)
	for _, step := range steps {
		switch id := idOf(step); {
		case stepIn(other, id) == nil || value.Identical(step, stepIn(other, id)):
		case stepIn(old, id) == nil:
			free := unused(id[:min(len(id), 58)], func(id string) bool { return stepIn(own, id) != nil || stepIn(other, id) != nil })
			s, _, _ = s.Apply(Edit{Op: RenameStep, Within: within, Steps: []string{id}, Text: free}) // If refused, the two clash.
		case inlineOf(step) != nil:
			s = s.apartFrom(base, theirs, append(slices.Clone(within), id))
		}
	}
	return s
}

type merger struct{ clashes []problem.Problem }

func (m *merger) merge(base, mine, theirs any, at problem.Path) any {
	switch {
	case value.Identical(mine, base):
		return theirs
	case value.Identical(theirs, base), value.Identical(mine, theirs), len(at) > 3 && slices.Contains([]string{"steps", "nodes"}, at[len(at)-3]) && at[len(at)-1] == "position":
		return mine
	case theirs == (absent{}) && onlyMoved(base, mine), mine == (absent{}) && onlyMoved(base, theirs):
		return absent{}
	case TypeOf(mine) == Object && TypeOf(theirs) == Object:
		old, _ := base.(*value.Object)
		return m.members(old, mine.(*value.Object), theirs.(*value.Object), at)
	}
	if old, own, other := keyed(base), keyed(mine), keyed(theirs); own != nil && other != nil {
		list := []any{}
		for _, item := range m.members(old, own, other, at).All() {
			list = append(list, item)
		}
		return list
	}
	message := "they removed it"
	if theirs != (absent{}) {
		message = "they had " + value.Describe(theirs)
	}
	m.clashes = append(m.clashes, problem.Problem{Path: at, Message: message, Warning: true})
	return mine
}

func onlyMoved(base, step any) bool {
	before, _ := base.(*value.Object)
	after, _ := step.(*value.Object)
	return after.Has("position") && value.Identical(before.Without("position"), after.Without("position"))
}

func (m *merger) members(base, mine, theirs *value.Object, at problem.Path) *value.Object {
	get := func(o *value.Object, key string) any {
		if v, present := o.Lookup(key); present {
			return v
		}
		return absent{}
	}
	merged, first, second := value.NewObject(), mine, theirs
	if keepsOrder(mine, base) && !keepsOrder(theirs, base) {
		first, second = theirs, mine
	}
	for _, key := range append(first.Keys(), second.Without(first.Keys()...).Keys()...) {
		if v := m.merge(get(base, key), get(mine, key), get(theirs, key), at.Key(key)); v != (absent{}) {
			merged.Set(key, v)
		}
	}
	return merged
}

func keepsOrder(now, before *value.Object) bool {
	shared := func(a, b *value.Object) []string {
		return slices.DeleteFunc(a.Keys(), func(key string) bool { return !b.Has(key) })
	}
	return slices.Equal(shared(now, before), shared(before, now))
}

// keyed is a list of steps or inputs as an object, so that they are matched by what they are called; nil for any other value.
func keyed(v any) *value.Object {
	items, isList := v.([]any)
	byKey := value.NewObject()
	for _, item := range items {
		o, _ := item.(*value.Object)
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

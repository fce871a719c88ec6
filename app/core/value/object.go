package value

import (
	"iter"
	"slices"
)

// scanLimit is the most members that an object has without an index. Up to it, a scan is quicker than a map.
const scanLimit = 12

// Object is a JSON object that remembers the order of its keys.
// A nil *Object reads as an empty one.
type Object struct {
	members []member
	// index has the position of each key, if there are more than scanLimit.
	index map[string]int
}

type member struct {
	key   string
	value any
}

// NewObject builds an object from alternating keys and values.
func NewObject(pairs ...any) *Object {
	o := &Object{members: make([]member, 0, len(pairs)/2)}
	for pair := range slices.Chunk(pairs, 2) {
		o.Set(pair[0].(string), pair[1])
	}
	return o
}

// Set adds a member at the end, or replaces one where it stands.
func (o *Object) Set(key string, v any) {
	if i := o.find(key); i >= 0 {
		o.members[i].value = v
		return
	}
	o.members = append(o.members, member{key: key, value: v})
	if len(o.members) <= scanLimit {
		return
	}
	if o.index == nil {
		o.index = map[string]int{}
	}
	for i := len(o.index); i < len(o.members); i++ {
		o.index[o.members[i].key] = i
	}
}

func (o *Object) find(key string) int {
	if o == nil {
		return -1
	}
	if o.index == nil {
		return slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
	}
	if i, ok := o.index[key]; ok {
		return i
	}
	return -1
}

// Lookup returns a member, and reports whether it is present. A member that is null is present.
func (o *Object) Lookup(key string) (any, bool) {
	if i := o.find(key); i >= 0 {
		return o.members[i].value, true
	}
	return nil, false
}

// Has reports whether the key is present, even as null.
func (o *Object) Has(key string) bool { return o.find(key) >= 0 }

// Get returns a member, or nil.
func (o *Object) Get(key string) any {
	v, _ := o.Lookup(key)
	return v
}

// Text returns a member that is text, or "".
func (o *Object) Text(key string) string { return as[string](o.Get(key)) }

// Bool returns a member that is a boolean, or false.
func (o *Object) Bool(key string) bool { return as[bool](o.Get(key)) }

// Float returns a member that is a number, or 0.
func (o *Object) Float(key string) float64 { return as[Number](o.Get(key)).Float() }

// List returns a member that is a list, or nil.
func (o *Object) List(key string) []any { return as[[]any](o.Get(key)) }

// Object returns a member that is an object, or nil.
func (o *Object) Object(key string) *Object { return as[*Object](o.Get(key)) }

// Texts returns the elements of a list member as text.
func (o *Object) Texts(key string) []string {
	texts := []string{}
	for _, item := range o.List(key) {
		texts = append(texts, Text(item))
	}
	return texts
}

// Objects returns the elements of a list member, with nil for each that is no object.
func (o *Object) Objects(key string) []*Object {
	var objects []*Object
	for _, item := range o.List(key) {
		objects = append(objects, as[*Object](item))
	}
	return objects
}

// Len counts the members.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.members)
}

// All yields the members in order.
func (o *Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for i := range o.Len() {
			if !yield(o.members[i].key, o.members[i].value) {
				return
			}
		}
	}
}

// Keys lists the keys in order.
func (o *Object) Keys() []string {
	keys := make([]string, 0, o.Len())
	for key := range o.All() {
		keys = append(keys, key)
	}
	return keys
}

// Without returns a shallow copy that lacks the given keys.
func (o *Object) Without(keys ...string) *Object {
	rest := &Object{}
	for key, v := range o.All() {
		if !slices.Contains(keys, key) {
			rest.Set(key, v)
		}
	}
	return rest
}

// Delete removes a member, from an object that is still being built.
func (o *Object) Delete(key string) {
	if o.Has(key) {
		*o = *o.Without(key)
	}
}

// Renamed returns a shallow copy in which a member has another key, and the same place.
func (o *Object) Renamed(from, to string) *Object {
	renamed := &Object{}
	for key, v := range o.All() {
		if key == from {
			key = to
		}
		renamed.Set(key, v)
	}
	return renamed
}

// as returns v if it is a T, and otherwise T's zero value.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

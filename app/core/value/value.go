// Package value holds the data that workflows handle: JSON values whose numbers
// keep their digits and whose objects keep their key order.
//
// A value is nil, a bool, a string, a Number, a []any or an *Object. Values are
// shared between goroutines, so nothing changes one after it has been built.
package value

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// MaxDepth is how deeply lists and objects may nest.
	MaxDepth = 100
	// MaxBytes bounds a step's output and a rendered template.
	MaxBytes = 16 << 20
)

// Text returns v as it reads inside text: nothing for null, JSON for a list or an object.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	default:
		return string(Encode(v))
	}
}

// Truthy is false for null, false, zero, and an empty text, list or object.
func Truthy(v any) bool {
	switch v := v.(type) {
	case bool:
		return v
	case string:
		return v != ""
	case Number:
		return v.Compare("0") != 0
	case []any:
		return len(v) > 0
	case *Object:
		return v.Len() > 0
	default:
		return false
	}
}

// List makes a list of texts.
func List(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// Child returns an object's member, or the element of a list that key numbers.
func Child(v any, key string) (any, bool) {
	switch v := v.(type) {
	case *Object:
		return v.Lookup(key)
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(v) {
			return v[i], true
		}
	}
	return nil, false
}

// Describe names v in a message, with its type.
func Describe(v any) string {
	switch v := v.(type) {
	case nil:
		return "an empty value"
	case string:
		return "the text " + strconv.Quote(Shorten(v, 80))
	case Number:
		return "the number " + Shorten(string(v), 80)
	case []any:
		return "the list " + Shorten(Text(v), 80)
	case *Object:
		return "the object " + Shorten(Text(v), 80)
	default:
		return Text(v)
	}
}

// Shorten cuts text to limit bytes, between characters, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Printable replaces what a text column can't hold: NUL and broken UTF-8.
func Printable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// MapText returns a copy of v with change applied to every text, key and
// number. A number that it changes becomes text.
func MapText(v any, change func(string) string) any {
	switch v := v.(type) {
	case string:
		return change(v)
	case Number:
		if changed := change(string(v)); changed != string(v) {
			return changed
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = MapText(item, change)
		}
		return list
	case *Object:
		object := &Object{}
		for key, member := range v.All() {
			object.Set(change(key), MapText(member, change))
		}
		return object
	}
	return v
}

// Replace returns a copy of v with the value at a path changed. The copy shares all the rest with v.
// The key "*" stands for every member.
func Replace(v any, path []string, change func(any) any) any {
	if len(path) == 0 {
		return change(v)
	}
	switch v := v.(type) {
	case []any:
		list := slices.Clone(v)
		for i, item := range v {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				list[i] = Replace(item, path[1:], change)
			}
		}
		return list
	case *Object:
		object := v.Without()
		for key, member := range v.All() {
			if path[0] == "*" || path[0] == key {
				object.Set(key, Replace(member, path[1:], change))
			}
		}
		return object
	default:
		return v
	}
}

package schema

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

// The limits of a strict schema. A reference is written out in place, so a schema that refers to itself reaches one.
const (
	maxStrictDepth = 10
	maxStrictNodes = 2000
)

// Strict returns the schema in the subset of JSON Schema that providers enforce: with closed objects, and without
// bounds, patterns or formats, which Read still checks. With allRequired, an optional property becomes one that may be
// null. Strict returns nil if the result would forbid something that the schema asks for.
func (s *Schema) Strict(allRequired bool) *value.Object {
	w := strictWriter{root: s.Source, allRequired: allRequired}
	strict := w.write(s.Source, 0)
	if w.failed {
		return nil
	}
	return strict
}

type strictWriter struct {
	root        *value.Object
	allRequired bool
	nodes       int
	// failed is set once a part of the schema has no strict form. What is written after that is not used.
	failed bool
}

// unsupportedKeywords lists the keywords that can be neither translated nor left out.
var unsupportedKeywords = []string{"allOf", "if", "patternProperties", "prefixItems", "dependentSchemas", "$dynamicRef"}

func (w *strictWriter) write(v any, depth int) *value.Object {
	node, _ := v.(*value.Object)
	w.nodes++
	if depth > maxStrictDepth || w.nodes > maxStrictNodes || slices.ContainsFunc(unsupportedKeywords, node.Has) {
		w.failed = true
	}
	if w.failed {
		return nil
	}
	if pointer, local := strings.CutPrefix(node.Text("$ref"), "#/"); local {
		return w.write(descend(w.root, strings.Split(pointer, "/")), depth+1)
	}
	out := value.NewObject()
	for _, key := range []string{"type", "description", "enum"} {
		if node.Has(key) {
			out.Set(key, node.Get(key))
		}
	}
	if node.Has("const") {
		out.Set("enum", []any{node.Get("const")})
	}
	w.writeShape(node, out, depth)
	return out
}

// writeShape adds what a node says about variants, properties or items. Every node must end up with a type or variants.
func (w *strictWriter) writeShape(node, out *value.Object, depth int) {
	variants := slices.Concat(node.List("anyOf"), node.List("oneOf"))
	switch {
	case len(variants) > 0:
		for i, variant := range variants {
			variants[i] = w.write(variant, depth+1)
		}
		out.Set("anyOf", variants)
		if node.Has("type") || node.Has("properties") {
			w.failed = true
		}
	case hasType(node, "object"):
		w.writeObject(node, out, depth)
	case hasType(node, "array"):
		out.Set("items", w.write(node.Get("items"), depth+1))
	case node.Has("type"):
		return
	case areTexts(out.List("enum")):
		out.Set("type", "string")
	default:
		w.failed = true
	}
}

func hasType(node *value.Object, name string) bool {
	return node.Text("type") == name || slices.Contains(node.Texts("type"), name)
}

// areTexts reports whether a list has items, and all of them are texts.
func areTexts(items []any) bool {
	for _, item := range items {
		if _, ok := item.(string); !ok {
			return false
		}
	}
	return len(items) > 0
}

func (w *strictWriter) writeObject(node, out *value.Object, depth int) {
	declared, required := node.Object("properties"), node.Texts("required")
	isOpen := node.Has("additionalProperties") && node.Get("additionalProperties") != false
	requiresUndeclared := slices.ContainsFunc(required, func(name string) bool { return !declared.Has(name) })
	if isOpen || declared.Len() == 0 || requiresUndeclared {
		w.failed = true
		return
	}
	properties := value.NewObject()
	for name, property := range declared.All() {
		written := w.write(property, depth+1)
		if w.allRequired && !slices.Contains(required, name) {
			written = value.NewObject("anyOf", []any{written, value.NewObject("type", "null")})
		}
		properties.Set(name, written)
	}
	if w.allRequired {
		required = declared.Keys()
	}
	out.Set("properties", properties)
	out.Set("required", value.List(required))
	out.Set("additionalProperties", false)
}

package schema

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

// A reference is written out in place, so a schema that refers to itself reaches one of these.
const (
	maxStrictDepth = 10
	maxStrictNodes = 2000
)

// Strict says the schema in the part of JSON Schema that providers enforce: closed objects, and no bounds,
// patterns or formats, which Read still checks. With allRequired, an optional property becomes one that may be null.
// It is nil if that would forbid something that the schema asks for.
func (s *Schema) Strict(allRequired bool) *value.Object {
	w := strictWriter{root: s.Source, allRequired: allRequired}
	if strict := w.write(s.Source, 0); !w.failed {
		return strict
	}
	return nil
}

type strictWriter struct {
	root                *value.Object
	allRequired, failed bool
	nodes               int
}

var beyondStrict = []string{"allOf", "if", "patternProperties", "prefixItems", "dependentSchemas", "$dynamicRef"}

func (w *strictWriter) write(v any, depth int) *value.Object {
	node, _ := v.(*value.Object)
	w.nodes++
	if w.failed = w.failed || depth > maxStrictDepth || w.nodes > maxStrictNodes || slices.ContainsFunc(beyondStrict, node.Has); w.failed {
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

func (w *strictWriter) writeShape(node, out *value.Object, depth int) {
	is := func(kind string) bool { return node.Text("type") == kind || slices.Contains(node.Texts("type"), kind) }
	switch variants := slices.Concat(node.List("anyOf"), node.List("oneOf")); {
	case variants != nil:
		for i, variant := range variants {
			variants[i] = w.write(variant, depth+1)
		}
		out.Set("anyOf", variants)
		w.failed = w.failed || node.Has("type") || node.Has("properties")
	case is("object"):
		w.writeObject(node, out, depth)
	case is("array"):
		out.Set("items", w.write(node.Get("items"), depth+1))
	case node.Has("type"):
	case len(out.List("enum")) > 0 && !slices.ContainsFunc(out.List("enum"), func(v any) bool { return v != value.Text(v) }):
		out.Set("type", "string")
	default:
		w.failed = true
	}
}

func (w *strictWriter) writeObject(node, out *value.Object, depth int) {
	declared, required := node.Object("properties"), node.Texts("required")
	open := node.Has("additionalProperties") && node.Get("additionalProperties") != false
	w.failed = w.failed || open || declared.Len() == 0 || slices.ContainsFunc(required, func(name string) bool { return !declared.Has(name) })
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

package views

import (
	"strconv"

	"millrace/app/core/value"
)

// A page shows this much of a value. The API has the rest.
const (
	maxNodes     = 2000
	maxTextBytes = 200 << 10
)

// node is a value as the data tree shows it.
type node struct {
	Key string
	// Text is a single value, or the size of a list or an object.
	Text, Class string
	Children    []node
	Open        bool
}

type treeBuilder struct {
	nodes, bytes int
	cut          bool
}

func decoded(j value.JSON) any {
	v, _ := j.Value() // It was written by Encode.
	return v
}

// tree also reports whether anything was left out.
func tree(v any) (root node, cut bool) {
	var b treeBuilder
	root = b.build("", v, 0)
	return root, b.cut
}

func (b *treeBuilder) build(key string, v any, depth int) node {
	b.nodes++
	n := node{Key: b.text(key), Open: depth < 3 && key != "headers", Class: "data-literal"}
	add := func(key string, child any) {
		if b.nodes >= maxNodes {
			b.cut = true
			return
		}
		n.Children = append(n.Children, b.build(key, child, depth+1))
	}
	switch v := v.(type) {
	case []any:
		n.Text, n.Class = "["+Count(len(v), "item")+"]", "data-key"
		for i, item := range v {
			add(strconv.Itoa(i), item)
		}
	case *value.Object:
		n.Text, n.Class = "{"+Count(v.Len(), "key")+"}", "data-key"
		for key, member := range v.All() {
			add(key, member)
		}
	case string:
		if n.Text, n.Class = b.text(v), ""; depth > 0 || v == "" {
			n.Text = `"` + n.Text + `"`
		}
	default:
		n.Text = b.text(string(value.Encode(v)))
	}
	return n
}

func (b *treeBuilder) text(text string) string {
	room := max(maxTextBytes-b.bytes, 80)
	b.bytes, b.cut = b.bytes+min(len(text), room), b.cut || len(text) > room
	return value.Printable(value.Shorten(text, room))
}

package views

import (
	"strconv"
	"strings"

	"millrace/app/core/file"
	"millrace/app/core/value"
)

// A data tree shows this much of a value. The API has the rest.
const (
	maxTreeNodes = 2000
	maxTreeBytes = 200 << 10
	// minTextBytes is how much of each text is still shown once maxTreeBytes is used up.
	minTextBytes = 80
)

// treeNode is a value as the data tree shows it.
type treeNode struct {
	key string
	// text is a single value, or the size of a list or an object.
	text     string
	class    string
	children []treeNode
	open     bool
	// file is set if the value is one.
	file *file.File
}

// files lists the files in the node and below it.
func (n treeNode) files() []file.File {
	if n.file != nil {
		return []file.File{*n.file}
	}
	var files []file.File
	for _, child := range n.children {
		files = append(files, child.files()...)
	}
	return files
}

// buildTree returns the tree of a value, and whether any of it was left out.
func buildTree(v any) (root treeNode, truncated bool) {
	var b treeBuilder
	root = b.node("", v, 0)
	return root, b.truncated
}

// treeBuilder counts what a tree holds so far, to keep it within the limits.
type treeBuilder struct {
	nodes     int
	bytes     int
	truncated bool
}

func (b *treeBuilder) node(key string, v any, depth int) treeNode {
	b.nodes++
	n := treeNode{key: b.shorten(key), open: depth < 3 && key != "headers"}
	if f, isFile := file.From(v); isFile && file.IsID(f.ID) {
		n.file = &f
		return n
	}
	addChild := func(key string, child any) {
		if b.nodes >= maxTreeNodes {
			b.truncated = true
			return
		}
		n.children = append(n.children, b.node(key, child, depth+1))
	}
	switch v := v.(type) {
	case []any:
		n.class = "data-key"
		n.text = "[" + Count(len(v), "item") + "]"
		for i, item := range v {
			addChild(strconv.Itoa(i), item)
		}
	case *value.Object:
		n.class = "data-key"
		n.text = "{" + Count(v.Len(), "key") + "}"
		for key, member := range v.All() {
			addChild(key, member)
		}
	case string:
		n.text = b.shorten(v)
		if depth > 0 || v == "" {
			n.text = `"` + n.text + `"`
		}
	default:
		n.class = "data-literal"
		n.text = b.shorten(string(value.Encode(v)))
	}
	return n
}

// shorten cuts a text to the room that is left in the tree.
func (b *treeBuilder) shorten(text string) string {
	room := max(maxTreeBytes-b.bytes, minTextBytes)
	b.bytes += min(len(text), room)
	if len(text) > room {
		b.truncated = true
	}
	return excerpt(text, room)
}

// decoded returns the value of JSON that Millrace has stored, which is always valid.
func decoded(j value.JSON) any {
	v, _ := j.Value()
	return v
}

// parseStructured returns the list or object that a text holds as JSON, or nil if it holds neither.
func parseStructured(text string) any {
	v, err := value.Parse([]byte(text))
	if err != nil || !strings.ContainsAny(text, "{[") {
		return nil
	}
	return v
}

// asData returns the list or object that a text holds as JSON, or else the text itself.
func asData(text string) any {
	if v := parseStructured(text); v != nil {
		return v
	}
	return text
}

package format

import (
	"strconv"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// document is a value and the lines that its parts came from.
type document struct {
	value any
	lines *lineTree
}

// object returns the document's value, or nil if that is not an object.
func (d document) object() *value.Object {
	object, _ := d.value.(*value.Object)
	return object
}

// append adds an item to a document that is a list.
func (d *document) append(item document) {
	list := d.value.([]any)
	d.lines.set(strconv.Itoa(len(list)), item.lines)
	list = append(list, item.value)
	d.value = list
}

// report adds the problems that were found in the document to a list, with the file's own paths, lines and terms.
func (d document) report(file string, format Format, found, into *problem.List) {
	for _, p := range found.All() {
		p.File = file
		p.Line = d.lines.at(p.Path).line
		p.Path = d.lines.pathInFile(p.Path)
		p.Message = wording[format].Replace(p.Message)
		into.Add(p)
	}
}

// lineTree holds the line of a value, and a child for each of its members or items.
type lineTree struct {
	line     int
	children map[string]*lineTree
	// moved is set if the value was moved into a native spec, and origin is then its path in the file.
	moved  bool
	origin problem.Path
}

func (t *lineTree) set(key string, child *lineTree) {
	if t.children == nil {
		t.children = map[string]*lineTree{}
	}
	t.children[key] = child
}

// at follows as much of path as the document has.
func (t *lineTree) at(path problem.Path) *lineTree {
	for _, key := range path {
		child, ok := t.children[key]
		if !ok {
			break
		}
		t = child
	}
	return t
}

// pathInFile turns a path in a native spec into the path of the same value in its file.
func (t *lineTree) pathInFile(path problem.Path) problem.Path {
	var inFile problem.Path
	for i, key := range path {
		child, ok := t.children[key]
		if !ok {
			return inFile.Key(path[i:]...)
		}
		if child.moved {
			inFile = child.origin
		} else {
			inFile = inFile.Key(key)
		}
		t = child
	}
	return inFile
}

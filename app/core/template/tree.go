package template

import (
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Tree is a JSON value whose texts, keys included, are templates. A
// placeholder fills its own place in the tree and can't reach another.
type Tree struct {
	root node
	// Refs lists every path that the tree reads.
	Refs []Ref
}

// Ref is a path that a placeholder reads, and where that placeholder stands.
type Ref struct {
	At   problem.Path
	Path []string
}

// node is a *Template, a []node, a []pair or a constant value.
type node any

type pair struct {
	key   *Template
	value node
}

// Compile parses every text in v, which stands at the given path, and reports those that it can't.
func Compile(v any, at problem.Path, problems *problem.List) *Tree {
	t := &Tree{}
	t.root = t.compile(v, at, problems)
	return t
}

// CompileCondition is Compile for a condition, which may also be a plain true or false.
func CompileCondition(v any, at problem.Path, problems *problem.List) *Tree {
	t := &Tree{}
	t.root = t.parse(ParseCondition, value.Text(v), at, problems)
	return t
}

func (t *Tree) compile(v any, at problem.Path, problems *problem.List) node {
	switch v := v.(type) {
	case string:
		return t.parse(Parse, v, at, problems)
	case []any:
		nodes := make([]node, len(v))
		for i, item := range v {
			nodes[i] = t.compile(item, at.Index(i), problems)
		}
		return nodes
	case *value.Object:
		pairs := make([]pair, 0, v.Len())
		for key, member := range v.All() {
			at := at.Key(key)
			pairs = append(pairs, pair{key: t.parse(Parse, key, at, problems), value: t.compile(member, at, problems)})
		}
		return pairs
	default:
		return v
	}
}

// parseFunc is Parse or ParseCondition.
type parseFunc func(source string) (*Template, error)

// parse parses one text and records its paths. A text that it reports as a problem renders as null.
func (t *Tree) parse(parse parseFunc, source string, at problem.Path, problems *problem.List) *Template {
	parsed, err := parse(source)
	if err != nil {
		problems.Errorf(at, "%v", err)
		return &Template{body: []statement{placeholder{expr: literal{}, source: source}}}
	}
	for _, path := range parsed.Paths() {
		t.Refs = append(t.Refs, Ref{At: at, Path: path})
	}
	return parsed
}

// Template returns the tree's text, or nil if the tree is anything else.
func (t *Tree) Template() *Template {
	if t == nil {
		return nil
	}
	text, _ := t.root.(*Template)
	return text
}

// Member returns the text under a key of the tree, or nil if there is none.
func (t *Tree) Member(key string) *Template {
	pairs, _ := t.root.([]pair)
	for _, p := range pairs {
		if text, ok := p.value.(*Template); ok && p.key.Prefix() == key {
			return text
		}
	}
	return nil
}

// Value renders the tree. A nil tree renders as null.
func (t *Tree) Value(s *Scope) (any, error) {
	if t == nil {
		return nil, nil
	}
	return render(t.root, s)
}

func render(n node, s *Scope) (any, error) {
	switch n := n.(type) {
	case *Template:
		return n.Value(s)
	case []node:
		list := make([]any, len(n))
		for i, item := range n {
			v, err := render(item, s)
			if err != nil {
				return nil, err
			}
			list[i] = v
		}
		return list, nil
	case []pair:
		return renderObject(n, s)
	default:
		return n, nil
	}
}

func renderObject(pairs []pair, s *Scope) (any, error) {
	object := value.NewObject()
	for _, p := range pairs {
		key, err := p.key.Text(s)
		if err != nil {
			return nil, err
		}
		member, err := render(p.value, s)
		if err != nil {
			return nil, err
		}
		if err := setOnce(object, key, member); err != nil {
			return nil, err
		}
	}
	return object, nil
}

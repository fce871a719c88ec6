package template

import (
	"fmt"
	"strings"

	"millrace/app/problem"
	"millrace/app/value"
)

// expr is a node of a parsed placeholder. It evaluates to a value or to undefined.
type expr interface {
	eval(s *Scope) (any, error)
	appendPaths(paths [][]string) [][]string
}

type literal struct{ value any }

func (l literal) eval(*Scope) (any, error)                { return l.value, nil }
func (l literal) appendPaths(paths [][]string) [][]string { return paths }

type path []string

func (p path) appendPaths(paths [][]string) [][]string { return append(paths, p) }

func (p path) eval(s *Scope) (any, error) {
	var at any = s.Roots
	for i, key := range p {
		child, ok := value.Child(at, key)
		if !ok {
			return undefined{path: p, found: i, parent: at}, nil
		}
		at = child
	}
	return at, nil
}

// undefined is what a path that leads nowhere evaluates to. A filter may still
// replace it, so it is judged only when the placeholder is complete.
type undefined struct {
	path   path
	found  int // how many of the path's keys exist
	parent any // the value that they lead to
}

func (u undefined) String() string {
	whole, known := strings.Join(u.path, "."), strings.Join(u.path[:u.found], ".")
	switch parent := u.parent.(type) {
	case *value.Object:
		if parent.Len() == 0 {
			return fmt.Sprintf("%s doesn't exist: %s has no keys", whole, known)
		}
		return fmt.Sprintf("%s doesn't exist: %s has the keys %s", whole, known, problem.Names(parent.Keys()))
	case []any:
		return fmt.Sprintf("%s doesn't exist: %s is a list of %d, numbered from 0", whole, known, len(parent))
	default:
		return fmt.Sprintf("%s doesn't exist: %s is %s", whole, known, value.Describe(parent))
	}
}

// call applies a filter. The first argument is the value before the bar.
type call struct {
	filter filter
	args   []expr
}

func (c call) appendPaths(paths [][]string) [][]string {
	for _, arg := range c.args {
		paths = arg.appendPaths(paths)
	}
	return paths
}

func (c call) eval(s *Scope) (any, error) {
	args := make([]any, len(c.args))
	for i, arg := range c.args {
		var err error
		if args[i], err = arg.eval(s); err != nil {
			return nil, err
		}
	}
	return c.filter.apply(args[0], args[1:])
}

package template

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

// statement is a piece of a template: text, a placeholder or a tag.
type statement interface {
	run(s *Scope, out output)
}

func (s *Scope) run(body []statement, out output) {
	for _, st := range body {
		if !s.spend(1) {
			return
		}
		st.run(s, out)
	}
}

type text string

func (t text) run(s *Scope, out output) {
	s.countOutput(len(t))
	out.literal(string(t))
}

type placeholder struct {
	expr   expr
	source string
}

func (p placeholder) run(s *Scope, out output) {
	outerTainted := s.tainted
	s.tainted = false
	result := s.eval(p.expr)
	v := s.data(result)
	// Counting each value as it is put out stops a large one from being copied many times first.
	size, _ := s.measure(v)
	s.countOutput(size)
	if s.err != nil {
		return
	}
	if s.tainted && s.OnSecret != nil {
		s.OnSecret(value.Text(v))
	}
	s.tainted = s.tainted || outerTainted
	if is[string](v) {
		v = result // The output needs to know whether the text is markup, dumped or encoded.
	}
	if is[*guardedOutput](out) && p.isSafe() {
		out.literal(value.Text(plain(v)))
		return
	}
	if err := out.fill(p.source, v); err != nil {
		s.fail(err)
	}
}

type branch struct {
	condition expr
	body      []statement
}

type ifStatement struct {
	branches  []branch
	otherwise []statement
}

func (st ifStatement) run(s *Scope, out output) {
	for _, b := range st.branches {
		if s.truthy(s.eval(b.condition)) {
			s.run(b.body, out)
			return
		}
	}
	s.run(st.otherwise, out)
}

type assignment struct {
	names []string
	value expr
}

func (a assignment) run(s *Scope, _ output) {
	s.tainted = false
	v := s.eval(a.value)
	for _, name := range a.names {
		s.set(name, v)
	}
}

type loop struct {
	names           []string
	over            expr
	body, otherwise []statement
}

// loopState is the value of the variable "loop". It becomes an object only when it is read, which most rounds don't do.
type loopState struct{ index, length int }

func (p *loopState) object() *value.Object {
	return value.NewObject(
		"index", value.Int(p.index+1),
		"index0", value.Int(p.index),
		"revindex", value.Int(p.length-p.index),
		"revindex0", value.Int(p.length-p.index-1),
		"first", p.index == 0,
		"last", p.index == p.length-1,
		"length", value.Int(p.length),
	)
}

func (l loop) run(s *Scope, out output) {
	s.tainted = false
	items := l.items(s, s.data(s.eval(l.over)))
	if len(items) == 0 {
		s.run(l.otherwise, out)
		return
	}
	outer := len(s.variables)
	state := &loopState{length: len(items)}
	s.variables = append(s.variables, variable{name: "loop", value: state})
	for _, name := range l.names {
		s.variables = append(s.variables, variable{name: name, tainted: s.tainted})
	}
	for index, item := range items {
		if !s.spend(len(l.names)) {
			break
		}
		state.index = index
		for i, name := range l.names {
			v := item
			if len(l.names) > 1 {
				v = s.follow(v, []string{name, string(value.Int(i))}, true)
			}
			s.variables[outer+1+i].value = v
		}
		s.run(l.body, out)
	}
	s.variables = s.variables[:outer]
}

// items returns what a loop goes through. An object gives its keys to one variable, and its pairs to two.
func (l loop) items(s *Scope, over any) []any {
	o, ok := over.(*value.Object)
	if !ok {
		return s.list(over)
	}
	s.spend(2 * o.Len())
	if len(l.names) > 1 {
		return pairs(o)
	}
	return value.List(o.Keys())
}

func pairs(o *value.Object) []any {
	all := make([]any, 0, o.Len())
	for key, v := range o.All() {
		all = append(all, []any{key, v})
	}
	return all
}

// list returns v as something to go through: a list's elements, a text's characters, or nothing for null.
func (s *Scope) list(v any) []any {
	switch v := s.data(v).(type) {
	case nil:
		return nil
	case []any:
		if s.spend(len(v)) {
			return slices.Clip(v)
		}
	case string:
		if s.spend(2 * len(v)) {
			return value.List(strings.Split(v, ""))
		}
	default:
		s.failf("expected a list, not %s", s.describe(v))
	}
	return nil
}

// describe names a value in a message, unless it is too large to walk.
func (s *Scope) describe(v any) string {
	if _, ok := s.measure(v); !ok {
		return ""
	}
	return value.Describe(v)
}

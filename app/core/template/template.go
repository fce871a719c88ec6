// Package template parses and renders the templates in a workflow's fields.
// The language is that of Nunjucks, over JSON values; docs/templates.md lists the differences.
//
// A template reaches JSON values and nothing else, its work and size are
// bounded, and what it renders is never parsed again. Each place that a value
// can land in (text, a JSON tree, a URL) has a renderer that keeps it as data there.
//
// The parse*.go files build a tree of statements and expressions, which evaluate themselves in a Scope.
// The render_*.go files hold the outputs that they write to.
package template

import (
	"fmt"
	"html"
	"strings"

	"millrace/app/core/value"
)

// Template is a parsed text. It is safe for concurrent use.
type Template struct {
	body  []statement
	paths [][]string
}

// Parse reads a text with placeholders and tags.
func Parse(source string) (*Template, error) {
	p := &parser{source: source}
	body, _ := p.statements()
	return &Template{body: body, paths: p.paths}, p.err
}

// ParseCondition reads an expression that is bare, wrapped in a placeholder, or
// a mix, as in '{{ a }}' == 'x'. Its placeholders are values, never syntax.
func ParseCondition(source string) (*Template, error) {
	p := &parser{source: source, inCondition: true}
	e := p.expression()
	if p.rest() != "" {
		p.expected("an operator such as == or and")
	}
	if p.err != nil {
		return nil, fmt.Errorf("can't read the condition %s: %w", value.Shorten(strings.TrimSpace(source), 80), p.err)
	}
	return &Template{body: []statement{placeholder{expr: e, source: source}}, paths: p.paths}, nil
}

// IsLiteral reports whether the template is plain text.
func (t *Template) IsLiteral() bool {
	for _, s := range t.body {
		if _, ok := s.(text); !ok {
			return false
		}
	}
	return true
}

// IsWhole reports whether the template is exactly one placeholder.
func (t *Template) IsWhole() bool {
	if len(t.body) != 1 {
		return false
	}
	_, ok := t.body[0].(placeholder)
	return ok
}

// Prefix returns the literal text before the first placeholder or tag.
func (t *Template) Prefix() string {
	var prefix strings.Builder
	for _, s := range t.body {
		literal, ok := s.(text)
		if !ok {
			break
		}
		prefix.WriteString(string(literal))
	}
	return prefix.String()
}

// Paths lists what the template reads, each from its root and as far as it is written out.
func (t *Template) Paths() [][]string { return t.paths }

// Value renders the template. One that is exactly a placeholder keeps its type.
func (t *Template) Value(s *Scope) (any, error) {
	if !t.IsWhole() {
		return t.Text(s)
	}
	var out valueOutput
	err := s.render(t, &out)
	return out.value, err
}

// Holds evaluates a template that ParseCondition returned.
func (t *Template) Holds(s *Scope) (bool, error) {
	holds := s.truthy(s.eval(t.body[0].(placeholder).expr))
	return holds, s.err
}

// Text renders the template as plain text.
func (t *Template) Text(s *Scope) (string, error) { return t.Escaped(s, Unescaped) }

// Escaping is the kind of text that a template is rendered into.
type Escaping int

// The kinds.
const (
	Unescaped Escaping = iota
	Form
	XML
	JSONText
)

// Escaped renders the template as text in which each value is escaped, unless a filter has done that already.
func (t *Template) Escaped(s *Scope, kind Escaping) (string, error) {
	out := textOutput{kind: kind}
	err := s.render(t, &out)
	return out.String(), err
}

// output receives a rendering. It gets the author's text and the data separately, so that it can escape the data.
type output interface {
	// literal writes text that the author wrote.
	literal(text string)
	// fill writes the value of the placeholder with the given source. A text may still be markup, dumped or encoded.
	fill(source string, v any) error
}

type textOutput struct {
	strings.Builder
	kind Escaping
}

func (o *textOutput) literal(text string) { o.WriteString(text) }

func (o *textOutput) fill(_ string, v any) error {
	text := value.Text(plain(v))
	switch {
	case o.kind == Form && !is[encoded](v):
		text = Percent(text)
	case o.kind == XML && !is[markup](v):
		text = html.EscapeString(text)
	case o.kind == JSONText && !is[dumped](v):
		text = string(value.Encode(text))
		text = text[1 : len(text)-1]
	}
	o.WriteString(text)
	return nil
}

// valueOutput keeps the value of a template that is exactly one placeholder.
type valueOutput struct{ value any }

func (*valueOutput) literal(string) {}

func (o *valueOutput) fill(_ string, v any) error {
	o.value = plain(v)
	return nil
}

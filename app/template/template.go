// Package template parses and renders the placeholders in a workflow's fields.
//
// A template reaches JSON values and nothing else, and what it renders is never
// parsed again. Each place that a value can land in (text, a JSON tree, a URL)
// has a renderer that keeps the value as data there.
package template

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"millrace/app/value"
)

// Template is a parsed text. It is safe for concurrent use.
type Template struct {
	parts []part
}

// part is literal text or, when expr is set, a placeholder.
type part struct {
	text   string
	expr   expr
	source string // as it was written, delimiters and all
}

var (
	opening  = regexp.MustCompile(`\$\{#|\{[{%#]`)
	rawStart = regexp.MustCompile(`^\{%\s*raw\s*%\}`)
	rawEnd   = regexp.MustCompile(`\{%\s*endraw\s*%\}`)
)

// Parse reads a text with placeholders.
func Parse(source string) (*Template, error) {
	t := &Template{}
	for source != "" {
		p, err := parsePart(source)
		if err != nil {
			return nil, err
		}
		source = source[len(p.source):]
		if p.expr != nil || p.text != "" {
			t.parts = append(t.parts, p)
		}
	}
	return t, nil
}

func parsePart(source string) (part, error) {
	literal := func(length int) (part, error) { return part{text: source[:length], source: source[:length]}, nil }
	at := opening.FindStringIndex(source)
	switch {
	case at == nil:
		return literal(len(source))
	case source[at[0]] == '$': // ${#name} is the shell's length operator, not a comment.
		return literal(at[1])
	case at[0] > 0:
		return literal(at[0])
	case source[1] == '{':
		return parsePlaceholder(source)
	case source[1] == '#':
		return parseComment(source)
	default:
		return parseTag(source)
	}
}

func parsePlaceholder(source string) (part, error) {
	p := &parser{source: source, at: len("{{")}
	e, err := p.expression()
	if err == nil && !p.accept("}}") {
		err = p.unexpected(`"}}"`)
	}
	if err != nil {
		return part{}, syntaxError(source, "}}", err)
	}
	return part{expr: e, source: source[:p.at]}, nil
}

func parseComment(source string) (part, error) {
	end := strings.Index(source[len("{#"):], "#}")
	if end < 0 {
		return part{}, syntaxError(source, "#}", errors.New(`the comment has no "#}"`))
	}
	return part{source: source[:end+len("{##}")]}, nil
}

func parseTag(source string) (part, error) {
	start := rawStart.FindString(source)
	if start == "" {
		return part{}, syntaxError(source, "%}", errors.New("the only tag is raw"))
	}
	end := rawEnd.FindStringIndex(source)
	if end == nil {
		return part{}, errors.New("{% raw %} has no {% endraw %}; add one where the literal text ends")
	}
	return part{text: source[len(start):end[0]], source: source[:end[1]]}, nil
}

// syntaxError also shows the way out for braces that are meant for another tool.
func syntaxError(source, closing string, cause error) error {
	if end := strings.Index(source, closing); end >= 0 {
		source = source[:end+len(closing)]
	}
	source = value.Shorten(source, 60)
	return fmt.Errorf("can't read %s: %w. To keep it as plain text, write {%% raw %%}%s{%% endraw %%}", source, cause, source)
}

// IsLiteral reports whether the template has no placeholder.
func (t *Template) IsLiteral() bool {
	for _, p := range t.parts {
		if p.expr != nil {
			return false
		}
	}
	return true
}

// IsWhole reports whether the template is exactly one placeholder.
func (t *Template) IsWhole() bool { return len(t.parts) == 1 && t.parts[0].expr != nil }

// Prefix is the literal text before the first placeholder.
func (t *Template) Prefix() string {
	var prefix strings.Builder
	for _, p := range t.parts {
		if p.expr != nil {
			break
		}
		prefix.WriteString(p.text)
	}
	return prefix.String()
}

// Paths lists what the template reads, each from its root.
func (t *Template) Paths() [][]string {
	var paths [][]string
	for _, p := range t.parts {
		if p.expr != nil {
			paths = p.expr.appendPaths(paths)
		}
	}
	return paths
}

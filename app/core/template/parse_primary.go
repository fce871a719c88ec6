package template

import (
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

var (
	keyPattern    = regexp.MustCompile(`^[\pL\d_$@]+(?:-+[\pL\d_]+)*`)
	numberPattern = regexp.MustCompile(`^\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?`)
	textPattern   = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	escapePattern = regexp.MustCompile(`(?s)\\.`)
)

var constants = map[string]any{
	"true":      true,
	"false":     false,
	"null":      nil,
	"none":      nil,
	"undefined": undefined{what: "undefined", expected: true},
}

// primary reads a literal, a name, or an expression in brackets.
func (p *parser) primary() expr {
	rest := p.rest()
	switch {
	case p.inCondition && p.accept("{{"):
		return p.enclosed("}}")
	case p.accept("("):
		return p.enclosed(")")
	case p.accept("["):
		var items list
		p.separated("]", func() { items = append(items, p.expression()) })
		return items
	case p.accept("{"):
		return p.object()
	case strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'"):
		return p.quoted()
	case strings.HasPrefix(rest, "r/"):
		return p.pattern()
	}
	if digits := p.match(numberPattern); digits != "" {
		return p.number(digits)
	}
	return p.named()
}

func (p *parser) number(digits string) expr {
	written, _ := value.ToNumber(digits)
	n, err := normalize(written)
	if err != nil {
		p.failf("the number %s is too large or too small", value.Shorten(digits, 20))
		return literal{}
	}
	return literal{value: n}
}

// named reads a constant, the start of a path, or a call of a global function or a variable.
func (p *parser) named() expr {
	name := p.name("a value or a path such as inputs.name")
	if v, ok := constants[name]; ok {
		return literal{value: v}
	}
	start := path{root: name, local: slices.Contains(p.bound, name)}
	if !strings.HasPrefix(p.rest(), "(") {
		return start
	}
	if start.local {
		return p.call("function", map[string]function{name: callVariable}, name, start)
	}
	return p.call("function", globals, name, literal{})
}

// enclosed reads an expression and the token that closes it. A condition's placeholder can't hold another.
func (p *parser) enclosed(closing string) expr {
	wasInCondition := p.inCondition
	if closing == "}}" {
		p.inCondition = false
	}
	e := p.expression()
	p.expect(closing)
	p.inCondition = wasInCondition
	return group{expr: e}
}

func (p *parser) object() expr {
	var members object
	p.separated("}", func() {
		key := p.match(namePattern)
		if key == "" {
			key = p.unquote()
		}
		p.expect(":")
		members = append(members, member{key: key, value: p.expression()})
	})
	return members
}

// unquote reads a quoted text, and returns what it spells.
func (p *parser) unquote() string {
	quoted := p.match(textPattern)
	if quoted == "" {
		p.expected("text with a quote at each end")
		return ""
	}
	return escapePattern.ReplaceAllStringFunc(quoted[1:len(quoted)-1], unescape)
}

func unescape(escape string) string {
	switch escape {
	case `\n`:
		return "\n"
	case `\t`:
		return "\t"
	case `\r`:
		return "\r"
	default:
		return escape[1:]
	}
}

// quoted reads a quoted text. In a condition, placeholders inside it are filled in.
func (p *parser) quoted() expr {
	if !p.inCondition || !strings.Contains(textPattern.FindString(p.rest()), "{{") {
		return literal{value: p.unquote()}
	}
	quote := p.source[p.at : p.at+1]
	p.at++
	var body []statement
	for p.err == nil {
		rest := p.source[p.at:]
		end, open := strings.Index(rest, quote), strings.Index(rest, "{{")
		switch {
		case end < 0:
			p.failf("the text that starts with %s doesn't end", quote)
		case open < 0 || end < open:
			p.at += end + len(quote)
			return capture(append(body, text(rest[:end])))
		default:
			p.at += open + len("{{")
			body = append(body, text(rest[:open]), placeholder{expr: p.enclosed("}}"), source: "the placeholder"})
		}
	}
	return literal{}
}

// postfix reads the keys and method calls after a value. A run of keys becomes one path.
func (p *parser) postfix(e expr) expr {
	current, ok := e.(path)
	if !ok {
		current = path{subject: e}
	}
	var spans []span
	for {
		start := len(p.source) - len(p.rest())
		if p.accept("[") {
			current.keys = append(current.keys, p.expression())
			p.expect("]")
			spans = append(spans, span{from: start, to: p.at})
			continue
		}
		if !p.accept(".") {
			return p.finishPath(current, spans)
		}
		key := p.match(keyPattern)
		switch {
		case key == "":
			p.expected("a name after the dot")
		case strings.HasPrefix(p.source[p.at:], "("):
			p.deepen()
			subject := p.finishPath(current, spans)
			current = path{subject: p.call("method", methods, key, subject)}
		default:
			current.keys = append(current.keys, literal{value: key})
			spans = append(spans, span{from: start, to: p.at})
		}
	}
}

// finishPath returns a path as an expression. If it starts at a root, it is recorded as far as its keys are constant.
func (p *parser) finishPath(e path, spans []span) expr {
	if e.subject != nil && e.keys == nil {
		return e.subject
	}
	if e.subject != nil || e.local {
		return e
	}
	written := []string{e.root}
	for _, key := range e.keys {
		constant, ok := key.(literal)
		if !ok || is[undefined](constant.value) {
			break
		}
		written = append(written, value.Text(constant.value))
	}
	p.paths = append(p.paths, written)
	p.spans = append(p.spans, spans)
	return e
}

package template

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// From loosest to tightest:
//
//	a if b else c;  or;  and;  not;  in;  is;  comparisons;  + - ~;  * / %;  //;  **;  |;  unary - +;  . [] ()
var binaryLevels = [][]string{{"===", "!==", "==", "!=", "<=", ">=", "<", ">"}, {"+", "-", "~"}, {"*", "/", "%"}, {"//"}, {"**"}}

var (
	keyPattern    = regexp.MustCompile(`^[\pL\d_$@]+(?:-+[\pL\d_]+)*`)
	numberPattern = regexp.MustCompile(`^\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?`)
	textPattern   = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	escapePattern = regexp.MustCompile(`(?s)\\.`)
	namedArgument = regexp.MustCompile(`^[\pL_][\pL\d_]*\s*=[^=]`)
	constants     = map[string]any{"true": true, "false": false, "null": nil, "none": nil, "undefined": undefined{what: "undefined", expected: true}}
)

func (p *parser) expression() expr {
	defer p.nest()()
	p.depth += 9 // Nesting weighs ten times what a link in a chain does.
	e := p.either()
	if !p.keyword("if") {
		return e
	}
	c := conditional{then: e, condition: p.either(), otherwise: literal{""}}
	if p.keyword("else") {
		c.otherwise = p.expression()
	}
	return c
}

func (p *parser) either() expr {
	e := p.both()
	for p.keyword("or") {
		p.deepen()
		e = logical{e, p.both(), true}
	}
	return e
}

func (p *parser) both() expr {
	e := p.negation()
	for p.keyword("and") {
		p.deepen()
		e = logical{e, p.negation(), false}
	}
	return e
}

func (p *parser) negation() expr {
	if p.keyword("not") {
		p.deepen()
		return not{p.negation()}
	}
	e := p.tested()
	for {
		negated := p.keyword("not")
		if !p.keyword("in") {
			if negated {
				p.expected(`"in"`)
			}
			return e
		}
		p.deepen()
		if e = (binary{"in", e, p.tested()}); negated {
			e = not{e}
		}
	}
}

func (p *parser) tested() expr {
	e := p.binary(0)
	if !p.keyword("is") {
		return e
	}
	negated := p.keyword("not")
	if e = p.call("test", tests, p.name("a test such as defined"), e); negated {
		return not{e}
	}
	return e
}

func (p *parser) binary(level int) expr {
	if level == len(binaryLevels) {
		e := p.signed()
		for !strings.HasPrefix(p.rest(), "||") && p.accept("|") {
			p.deepen()
			e = p.filter(e)
		}
		return e
	}
	e := p.binary(level + 1)
	for operator := p.operator(level); operator != ""; operator = p.operator(level) {
		p.deepen()
		e = binary{operator, e, p.binary(level + 1)}
	}
	return e
}

func (p *parser) operator(level int) string {
	rest := p.rest()
	if strings.HasPrefix(rest, "&&") || strings.HasPrefix(rest, "||") {
		p.failf(`write "and" for &&, and "or" for ||`)
	}
	for _, closing := range []string{"%}", "-%}", "-}}"} {
		if strings.HasPrefix(rest, closing) {
			return ""
		}
	}
	for _, operator := range binaryLevels[level] {
		if p.accept(operator) {
			return operator
		}
	}
	return ""
}

func (p *parser) signed() expr {
	for _, sign := range []string{"-", "+"} {
		if p.accept(sign) {
			p.deepen()
			return binary{"*", literal{value.Number(strings.TrimPrefix(sign, "+") + "1")}, p.signed()}
		}
	}
	return p.postfix(p.primary())
}

func (p *parser) filter(subject expr) call {
	return p.call("filter", filters, p.name("a filter's name"), subject)
}

func (p *parser) call(kind string, known map[string]function, name string, subject expr) call {
	f, ok := known[name]
	if !ok {
		p.failf("there is no %s %q%s", kind, name, problem.Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	c := call{name: name, function: f, subject: subject}
	if p.accept("(") {
		p.separated(")", func() { p.argument(&c) })
	}
	required := strings.Count(f.parameters, "!")
	if len(c.args) < required || slices.Contains(c.args[:required], nil) || len(c.args) > len(f.names()) && !f.variadic() {
		p.failf("write it as %s(%s)", name, strings.Join(f.names(), ", "))
	}
	return c
}

func (p *parser) argument(c *call) {
	position := len(c.args)
	if namedArgument.MatchString(p.rest()) {
		name := p.name("")
		if position = slices.Index(c.function.names(), name); position < 0 {
			p.failf("%s takes no %q%s", c.name, name, problem.Suggest(name, c.function.names()))
			return
		}
		p.accept("=")
	}
	c.args = append(c.args, make([]expr, max(0, position+1-len(c.args)))...)
	c.args[position] = p.expression()
}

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
		n, _ := value.ToNumber(digits)
		if n, err := normalize(n); err == nil {
			return literal{n}
		}
		p.failf("the number %s is too large or too small", value.Shorten(digits, 20))
	}
	name := p.name("a value or a path such as inputs.name")
	if v, ok := constants[name]; ok {
		return literal{v}
	}
	if local := slices.Contains(p.bound, name); strings.HasPrefix(p.rest(), "(") && local {
		return p.call("function", map[string]function{name: callVariable}, name, path{root: name, local: true})
	} else if strings.HasPrefix(p.rest(), "(") {
		return p.call("function", globals, name, literal{})
	}
	return path{root: name, local: slices.Contains(p.bound, name)}
}

func (p *parser) enclosed(closing string) expr {
	defer func(was bool) { p.inCondition = was }(p.inCondition)
	p.inCondition = p.inCondition && closing != "}}"
	e := p.expression()
	p.expect(closing)
	return group{e}
}

func (p *parser) object() expr {
	var members object
	p.separated("}", func() {
		key := p.match(namePattern)
		if key == "" {
			key = p.unquote()
		}
		p.expect(":")
		members = append(members, member{key, p.expression()})
	})
	return members
}

func (p *parser) unquote() string {
	quoted := p.match(textPattern)
	if quoted == "" {
		p.expected("text with a quote at each end")
		return ""
	}
	return escapePattern.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(escape string) string {
		if control, ok := map[string]string{`\n`: "\n", `\t`: "\t", `\r`: "\r"}[escape]; ok {
			return control
		}
		return escape[1:]
	})
}

// quoted is a text. In a condition, placeholders inside it are filled in.
func (p *parser) quoted() expr {
	if quoted := textPattern.FindString(p.rest()); !p.inCondition || !strings.Contains(quoted, "{{") {
		return literal{p.unquote()}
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
			p.at += end + 1
			return capture(append(body, text(rest[:end])))
		default:
			p.at += open + 2
			body = append(body, text(rest[:open]), placeholder{p.enclosed("}}"), "the placeholder"})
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
		switch start := len(p.source) - len(p.rest()); {
		case p.accept("["):
			current.keys = append(current.keys, p.expression())
			p.expect("]")
			spans = append(spans, span{start, p.at})
		case p.accept("."):
			switch key := p.match(keyPattern); {
			case key == "":
				p.expected("a name after the dot")
			case strings.HasPrefix(p.source[p.at:], "("):
				p.deepen()
				current = path{subject: p.call("method", methods, key, p.finish(current, spans))}
			default:
				current.keys, spans = append(current.keys, literal{key}), append(spans, span{start, p.at})
			}
		default:
			return p.finish(current, spans)
		}
	}
}

func (p *parser) finish(e path, spans []span) expr {
	if e.subject != nil && e.keys == nil {
		return e.subject
	}
	if e.subject == nil && !e.local {
		written := []string{e.root}
		for _, key := range e.keys {
			constant, ok := key.(literal)
			if _, isUndefined := constant.value.(undefined); !ok || isUndefined {
				break
			}
			written = append(written, value.Text(constant.value))
		}
		p.paths, p.spans = append(p.paths, written), append(p.spans, spans)
	}
	return e
}

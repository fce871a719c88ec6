package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

var (
	opening = regexp.MustCompile(`\$\{#|\{[{%#]`)
	rawEnds = map[string]*regexp.Regexp{
		"raw":      regexp.MustCompile(`\{%-?\s*endraw\s*-?%\}`),
		"verbatim": regexp.MustCompile(`\{%-?\s*endverbatim\s*-?%\}`),
	}
)

// statements reads up to the end of the source, or else up to and including the name of one of the closing tags.
func (p *parser) statements(closers ...string) (body []statement, closer string) {
	leave := p.nest()
	defer leave()
	for p.err == nil {
		if literal := p.literal(); literal != "" {
			body = append(body, text(literal))
		}
		if p.at == len(p.source) {
			break
		}
		start := p.at
		var s statement
		switch p.open() {
		case "{{":
			s = p.placeholder(start)
		case "{#":
			p.comment(start)
		default:
			name := p.name("a tag such as if or for")
			if slices.Contains(closers, name) {
				return body, name
			}
			s = p.tag(name)
			p.locate(start, "%}")
		}
		if s != nil {
			body = append(body, s)
		}
	}
	if len(closers) > 0 {
		p.failf("it has no {%% %s %%}", closers[len(closers)-1])
	}
	return body, ""
}

// open reads and returns the delimiter that comes next, and skips the minus after it if there is one.
func (p *parser) open() string {
	delimiter := p.source[p.at : p.at+2]
	p.at += len(delimiter)
	if strings.HasPrefix(p.source[p.at:], "-") {
		p.at++
	}
	return delimiter
}

// literal reads text up to the next delimiter.
func (p *parser) literal() string {
	start := p.at
	for {
		at := opening.FindStringIndex(p.source[p.at:])
		if at == nil {
			p.at = len(p.source)
			break
		}
		p.at += at[0]
		if p.source[p.at] != '$' {
			break
		}
		p.at += len("${#") // That is the shell's length operator, not a comment.
	}
	literal := p.source[start:p.at]
	if p.trimNext {
		literal = strings.TrimLeft(literal, whiteSpace)
		p.trimNext = false
	}
	if p.at+2 < len(p.source) && p.source[p.at+2] == '-' {
		literal = strings.TrimRight(literal, whiteSpace)
	}
	return literal
}

func (p *parser) close(delimiter string) {
	p.trimNext = p.accept("-" + delimiter)
	if !p.trimNext {
		p.expect(delimiter)
	}
}

// locatedError is an error that already quotes its placeholder or tag.
type locatedError struct{ error }

// locate makes the parser's error, if it has one, quote the innermost placeholder or tag that it is in.
// It also says how to write braces that are meant for another tool.
func (p *parser) locate(start int, closing string) {
	if p.err == nil || is[locatedError](p.err) {
		return
	}
	source, _, closed := strings.Cut(p.source[start:], closing)
	var remedy string
	if closed {
		source = value.Shorten(source+closing, 60)
		remedy = "If it is meant as plain text, write {% raw %}" + source + "{% endraw %}"
	} else {
		source = value.Shorten(source, 60)
		remedy = "Close it with " + closing + ", or put it between {% raw %} and {% endraw %}"
	}
	p.err = locatedError{error: fmt.Errorf("can't read %s: %w%s %s", source, p.err, problem.FullStop(p.err.Error()), remedy)}
}

func (p *parser) placeholder(start int) statement {
	e := p.expression()
	p.close("}}")
	p.locate(start, "}}")
	return placeholder{expr: e, source: p.source[start:p.at]}
}

func (p *parser) comment(start int) {
	content, _, closed := strings.Cut(p.source[p.at:], "#}")
	if !closed {
		p.failf("the comment doesn't end")
		p.locate(start, "#}")
		return
	}
	p.at += len(content) + len("#}")
	p.trimNext = strings.HasSuffix(content, "-")
}

func (p *parser) tag(name string) statement {
	switch name {
	case "if":
		return p.ifTag()
	case "for":
		return p.forTag()
	case "set":
		return p.setTag()
	case "filter":
		return p.filterTag()
	case "raw", "verbatim":
		return p.rawTag(name)
	case "else", "elif", "elseif", "endif", "endfor", "endset", "endfilter", "endraw":
		p.failf("it doesn't belong to the tag that is open")
	default:
		p.failf("there is no tag %q%s", name, problem.Suggest(name, []string{"if", "for", "set", "filter", "raw"}))
	}
	return nil
}

func (p *parser) ifTag() statement {
	var s ifStatement
	for closer := "elif"; closer == "elif" || closer == "elseif"; {
		b := branch{condition: p.expression()}
		p.close("%}")
		b.body, closer = p.statements("elif", "elseif", "else", "endif")
		s.branches = append(s.branches, b)
		if closer == "else" {
			p.close("%}")
			s.otherwise, _ = p.statements("endif")
		}
	}
	p.close("%}")
	return s
}

func (p *parser) names() []string {
	names := []string{p.name("a variable's name")}
	for p.accept(",") {
		names = append(names, p.name("a variable's name"))
	}
	return names
}

func (p *parser) forTag() statement {
	s := loop{names: p.names()}
	if !p.keyword("in") {
		p.expected(`"in"`)
	}
	s.over = p.expression()
	p.close("%}")
	outer := len(p.bound)
	p.bound = append(p.bound, "loop")
	p.bound = append(p.bound, s.names...)
	body, closer := p.statements("else", "endfor")
	s.body = body
	p.bound = p.bound[:outer]
	if closer == "else" {
		p.close("%}")
		s.otherwise, _ = p.statements("endfor")
	}
	p.close("%}")
	return s
}

func (p *parser) setTag() statement {
	s := assignment{names: p.names()}
	if p.accept("=") {
		s.value = p.expression()
	} else {
		s.value = p.capture("endset")
	}
	p.close("%}")
	for _, name := range s.names {
		if !slices.Contains(p.bound, name) {
			p.bound = append(p.bound, name)
		}
	}
	if len(p.bound) > maxVariables {
		p.failf("it has more variables than the limit of %d", maxVariables)
	}
	return s
}

const maxVariables = 1000

func (p *parser) filterTag() statement {
	call := p.filter(nil)
	call.subject = p.capture("endfilter")
	p.close("%}")
	return placeholder{expr: call, source: "{% filter %}"}
}

func (p *parser) capture(closer string) expr {
	p.close("%}")
	body, _ := p.statements(closer)
	return capture(body)
}

func (p *parser) rawTag(name string) statement {
	p.close("%}")
	end := rawEnds[name].FindStringIndex(p.source[p.at:])
	if end == nil {
		p.failf("it has no {%% end%s %%}", name)
		return nil
	}
	literal := p.source[p.at : p.at+end[0]]
	p.at += end[1]
	p.trimNext = strings.HasSuffix(p.source[:p.at], "-%}")
	return text(literal)
}

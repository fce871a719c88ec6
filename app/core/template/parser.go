package template

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/core/value"
)

// Includes the no-break space that pasted text brings.
const whiteSpace = " \t\r\n\u00a0"

// parser reads by recursive descent, straight from the source. The first error
// sticks and moves it to the end, so every loop stops by itself.
type parser struct {
	source string
	at     int
	depth  int
	err    error

	inCondition bool
	// trimNext is set by a delimiter that ends in a minus.
	trimNext bool
	// bound holds the variables in scope. A path that starts anywhere else is noted in paths.
	bound []string
	paths [][]string
	// spans says where each key of each of those paths is written.
	spans [][]span
}

var namePattern = regexp.MustCompile(`^[\pL_][\pL\d_]*`)

func (p *parser) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.at = len(p.source)
}

func (p *parser) expected(wanted string) {
	for _, r := range p.rest() {
		p.failf("expected %s, found %q", wanted, string(r))
		return
	}
	p.failf("expected %s, but the text ends", wanted)
}

// nest guards the stack, of the parser and later of the evaluator. Defer what it returns.
func (p *parser) nest() (leave func()) {
	before := p.depth
	p.deepen()
	return func() { p.depth = before }
}

func (p *parser) deepen() {
	if p.depth++; p.depth > 10*value.MaxDepth {
		p.failf("it nests or chains past the limit of %d levels", value.MaxDepth)
	}
}

func (p *parser) rest() string {
	rest := strings.TrimLeft(p.source[p.at:], whiteSpace)
	p.at = len(p.source) - len(rest)
	return rest
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.expected(fmt.Sprintf("%q", token))
	}
}

func (p *parser) match(pattern *regexp.Regexp) string {
	found := pattern.FindString(p.rest())
	p.at += len(found)
	return found
}

// keyword accepts a whole word, so that "in" is not the start of "inputs".
func (p *parser) keyword(word string) bool {
	return strings.HasPrefix(p.rest(), word) && namePattern.FindString(p.rest()) == word && p.accept(word)
}

func (p *parser) name(what string) string {
	name := p.match(namePattern)
	if name == "" {
		p.expected(what)
	}
	return name
}

// separated reads items with commas between them, up to and including the closing token.
func (p *parser) separated(closing string, item func()) {
	for p.err == nil && !p.accept(closing) {
		if item(); !p.accept(",") {
			p.expect(closing)
			return
		}
	}
}

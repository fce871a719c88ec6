package template

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"millrace/app/core/value"
)

// whiteSpace includes the no-break space, which pasted text often has.
const whiteSpace = " \t\r\n\u00a0"

// parser reads by recursive descent, straight from the source. It keeps the first error,
// and then moves to the end of the source, so that every loop stops by itself.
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

// expected fails with what should have come next, and what did.
func (p *parser) expected(wanted string) {
	rest := p.rest()
	if rest == "" {
		p.failf("expected %s, but the text ends", wanted)
		return
	}
	found, _ := utf8.DecodeRuneInString(rest)
	p.failf("expected %s, found %q", wanted, string(found))
}

// nestingWeight is how many links of a chain, such as a + b + c, add as much depth as one nested expression.
const nestingWeight = 10

// nest adds to the depth until leave is called. The limit on depth protects the stacks of the parser and the evaluator.
func (p *parser) nest() (leave func()) {
	before := p.depth
	p.deepen()
	return func() { p.depth = before }
}

func (p *parser) deepen() {
	p.depth++
	if p.depth > nestingWeight*value.MaxDepth {
		p.failf("it nests or chains past the limit of %d levels", value.MaxDepth)
	}
}

// rest skips white space, and returns the source from there on.
func (p *parser) rest() string {
	rest := strings.TrimLeft(p.source[p.at:], whiteSpace)
	p.at = len(p.source) - len(rest)
	return rest
}

// accept reads a token if it comes next, and reports whether it did.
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

// match reads and returns what an anchored pattern matches next, if anything.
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
		item()
		if !p.accept(",") {
			p.expect(closing)
			return
		}
	}
}

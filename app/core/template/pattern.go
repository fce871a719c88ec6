package template

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"millrace/app/core/value"
)

// pattern is a regular expression, written r/…/flags. It has RE2's syntax, so a search takes linear time.
type pattern struct {
	*regexp.Regexp
	global bool
	// weight is the size of its program, which is what each byte searched costs.
	weight int
}

var (
	patternLiteral = regexp.MustCompile(`^r/((?:[^/\\]|\\.){0,1000})/([gims]*)`)
	groupReference = regexp.MustCompile(`\$(?:\$|&|\d{1,2}|<\w+>)?`)
)

func (p *parser) pattern() expr {
	parts := patternLiteral.FindStringSubmatch(p.match(patternLiteral))
	if parts == nil {
		p.expected("a pattern such as r/a+/g")
		return literal{}
	}
	source := parts[1]
	if flags := strings.ReplaceAll(parts[2], "g", ""); flags != "" {
		source = "(?" + flags + ")" + source
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		p.failf("%w", err)
		return literal{}
	}
	program, _ := syntax.Compile(parsed.Simplify()) // It accepts whatever was parsed.
	return patternValue{
		Regexp: regexp.MustCompile(source),
		global: strings.Contains(parts[2], "g"),
		weight: len(program.Inst),
	}
}

// patternValue is the expression that evaluates to a pattern.
type patternValue pattern

func (p patternValue) eval(*Scope) any { return pattern(p) }

// spendOnSearch counts the work of one search of a text, and reports whether it may be done.
func (c *invocation) spendOnSearch(p pattern, text string) bool {
	return c.spend(len(text) * (1 + p.weight/4))
}

// findMatches returns the matches: all, for a global pattern, and otherwise the first. Finding
// one can mean reading on to the end of the text, so a long text may have only so many.
func (c *invocation) findMatches(p pattern, text string) [][]int {
	if !c.spendOnSearch(p, text) {
		return nil
	}
	if !p.global {
		return p.FindAllStringSubmatchIndex(text, 1)
	}
	limit := 1 + 100*maxWork/(1+len(text))
	found := p.FindAllStringSubmatchIndex(text, limit)
	c.spend(4 * len(found))
	if len(found) == limit {
		c.fail(ErrTooSlow)
	}
	return found
}

func (c *invocation) replacePattern(text string, p pattern, with string) any {
	with = groupReference.ReplaceAllStringFunc(with, func(reference string) string {
		switch reference {
		case "$", "$$":
			return "$$"
		case "$&":
			return "${0}"
		}
		return "${" + strings.Trim(reference, "$<>") + "}"
	})
	var out []byte
	copied := 0
	references := strings.Count(with, "${")
	for _, at := range c.findMatches(p, text) {
		if len(out) > value.MaxBytes {
			c.fail(ErrTooLarge)
		}
		if !c.afford(len(with) + references*(at[1]-at[0])) {
			return nil
		}
		out = append(out, text[copied:at[0]]...)
		out = p.ExpandString(out, with, text, at)
		copied = at[1]
	}
	return string(out) + text[copied:]
}

// groups gives the text of each pair of offsets, and null for a group that took no part.
func groups(text string, at []int) []any {
	found := make([]any, len(at)/2)
	for i := range found {
		if at[2*i] >= 0 {
			found[i] = text[at[2*i]:at[2*i+1]]
		}
	}
	return found
}

// splitAt keeps the separator's groups, and ignores an empty match at either end of a part.
func (c *invocation) splitAt(p pattern, text string) []any {
	p.global = true
	var parts []any
	from := 0
	for _, at := range c.findMatches(p, text) {
		if at[1] > from && at[0] < len(text) && c.spend(len(at)) {
			parts = append(parts, text[from:at[0]])
			parts = append(parts, groups(text, at[2:])...)
			from = at[1]
		}
	}
	return append(parts, text[from:])
}

func match(c *invocation) any {
	p, ok := c.arg(0).(pattern)
	if !ok {
		c.failf("it takes a pattern such as r/a+/")
		return nil
	}
	text := c.subjectText()
	var found []any
	for _, at := range c.findMatches(p, text) {
		if p.global {
			at = at[:2]
		}
		found = append(found, groups(text, at)...)
	}
	if found == nil {
		return nil
	}
	return found
}

func testPattern(c *invocation) any {
	p, ok := c.subject.(pattern)
	if !ok {
		c.failf("write it as r/a+/.test(text)")
		return nil
	}
	text := c.text(c.arg(0))
	return c.spendOnSearch(p, text) && p.MatchString(text)
}

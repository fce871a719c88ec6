package template

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// function is a filter, a test, a method or a global.
type function struct {
	// params names the arguments, with ! after one that is required, and ... after one that repeats.
	params string
	apply  func(c *invocation) any
}

func (f function) names() []string { return strings.Fields(strings.ReplaceAll(f.params, "!", "")) }
func (f function) variadic() bool  { return strings.HasSuffix(f.params, "...") }

// accepts reports whether a call has every required argument, and no more than the function takes.
func (f function) accepts(args []expr) bool {
	required := strings.Count(f.params, "!")
	if len(args) < required || slices.Contains(args[:required], nil) {
		return false
	}
	return len(args) <= len(f.names()) || f.variadic()
}

// filters and methods are filled in init, because a filter that looks up another would make an initialization cycle.
var (
	filters = map[string]function{}
	methods = map[string]function{}
)

func init() {
	tables := []map[string]function{
		valueFilters, textFilters, htmlFilters, listFilters, numberFilters, dateFilters,
		reshapeFilters, formatFilters, encodingFilters,
	}
	for _, table := range tables {
		maps.Copy(filters, table)
	}
	filters["d"] = filters["default"]
	filters["e"] = filters["escape"]
	maps.Copy(methods, textMethods)
	maps.Copy(methods, otherMethods)
}

// call applies a function to the value before the bar, the dot or the "is".
type call struct {
	name     string
	function function
	subject  expr
	// args has nil where a named argument passed one over.
	args []expr
}

func (c call) eval(s *Scope) any {
	in := &invocation{Scope: s, subject: s.eval(c.subject), args: make([]any, len(c.args))}
	for i, arg := range c.args {
		in.args[i] = absent
		if arg != nil {
			in.args[i] = s.eval(arg)
		}
	}
	if !s.spend(2) {
		return nil
	}
	result := c.function.apply(in)
	if s.err != nil {
		s.err = fmt.Errorf("%s: %w", c.name, s.err)
		return nil
	}
	return result
}

// absent is the value of an argument that was not given.
var absent = undefined{what: "an argument is missing", expected: true}

// invocation gives a function its arguments, in whichever form it wants each.
type invocation struct {
	*Scope
	subject any
	args    []any
}

func (c *invocation) arg(i int) any {
	if i < len(c.args) {
		return c.args[i]
	}
	return absent
}

// given reports whether an argument is there, and is not null.
func (c *invocation) given(i int) bool { return c.data(c.arg(i)) != nil }

// flag returns an argument as a boolean.
func (c *invocation) flag(i int) bool { return c.truthy(c.arg(i)) }

func (c *invocation) textOr(i int, fallback string) string {
	if !c.given(i) {
		return fallback
	}
	return c.text(c.arg(i))
}

// intOr returns an argument as an integer. It is clamped to 32 bits, so that products of arguments can't overflow.
func (c *invocation) intOr(i, fallback int) int {
	if !c.given(i) {
		return fallback
	}
	return int(max(min(c.number(c.arg(i)).Float(), math.MaxInt32), math.MinInt32))
}

// subjectText returns the subject as text, and counts the work of going through it once.
func (c *invocation) subjectText() string {
	text := c.text(c.subject)
	if !c.spend(len(text) / 8) {
		return ""
	}
	return text
}

func (c *invocation) items() []any { return c.list(c.subject) }

// attribute follows a dotted path into an element. No path is the element itself.
func (c *invocation) attribute(item any, path string) any {
	if path == "" || !c.spend(2+len(path)/8) {
		return item
	}
	if child, ok := value.Child(item, path); ok {
		return child
	}
	return c.follow(item, strings.Split("an element."+path, "."), true)
}

// ofText makes a function that takes no arguments, and changes its subject as text.
func ofText(change func(string) string) function {
	return function{apply: func(c *invocation) any { return change(c.subjectText()) }}
}

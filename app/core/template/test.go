package template

import "millrace/app/core/value"

// tests is what may follow "is", and what select and its kin may name.
var tests = map[string]function{
	"defined":   {"", func(c *invocation) any { return !is[undefined](c.subject) }},
	"undefined": {"", func(c *invocation) any { return is[undefined](c.subject) }},
	"null":      {"", isNull},
	"none":      {"", isNull},
	"number":    {"", func(c *invocation) any { return is[value.Number](plain(c.subject)) }},
	"string":    {"", func(c *invocation) any { return is[string](plain(c.subject)) }},
	"mapping":   {"", func(c *invocation) any { return is[*value.Object](c.subject) }},
	"iterable":  {"", func(c *invocation) any { return is[[]any](c.subject) || is[string](plain(c.subject)) }},
	"escaped":   {"", func(c *invocation) any { return is[markup](c.subject) }},
	"callable":  {"", func(c *invocation) any { return is[*joiner](c.subject) }},
	"truthy":    {"", func(c *invocation) any { return c.truthy(c.subject) }},
	"falsy":     {"", func(c *invocation) any { return !c.truthy(c.subject) }},
	"lower":     {"", func(c *invocation) any { return lower(c.self()) == c.self() }},
	"upper":     {"", func(c *invocation) any { return upper(c.self()) == c.self() }},

	"even":        {"", func(c *invocation) any { return c.remainderIs(value.Int(2), "0") }},
	"odd":         {"", func(c *invocation) any { return c.remainderIs(value.Int(2), "1") || c.remainderIs(value.Int(2), "-1") }},
	"divisibleby": {"number!", func(c *invocation) any { return c.remainderIs(c.arg(0), "0") }},

	"equalto": equalTo, "eq": equalTo, "sameas": equalTo,
	"ne": {"value!", func(c *invocation) any { return !c.identical(c.subject, c.arg(0)) }},
	"in": {"list!", func(c *invocation) any { return c.holds(c.arg(0), c.subject) }},
	"lt": inOrder("<"), "lessthan": inOrder("<"), "le": inOrder("<="),
	"gt": inOrder(">"), "greaterthan": inOrder(">"), "ge": inOrder(">="),
}

var testSymbols = map[string]string{"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

var equalTo = function{"value!", func(c *invocation) any { return c.identical(c.subject, c.arg(0)) }}

func inOrder(operator string) function {
	return function{"value!", func(c *invocation) any { return c.ordered(c.subject, operator, c.arg(0)) }}
}

func isNull(c *invocation) any { return c.subject == nil }

func (c *invocation) remainderIs(divisor any, want value.Number) bool {
	return c.calculate("%", c.subject, divisor) == any(want)
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

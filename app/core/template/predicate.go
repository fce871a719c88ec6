package template

import "millrace/app/core/value"

// tests has the predicates that may follow "is", and that the filters select and reject may name.
var tests = map[string]function{
	"defined":   {apply: func(c *invocation) any { return !is[undefined](c.subject) }},
	"undefined": {apply: func(c *invocation) any { return is[undefined](c.subject) }},
	"null":      {apply: isNull},
	"none":      {apply: isNull},
	"number":    {apply: func(c *invocation) any { return is[value.Number](plain(c.subject)) }},
	"string":    {apply: func(c *invocation) any { return is[string](plain(c.subject)) }},
	"mapping":   {apply: func(c *invocation) any { return is[*value.Object](c.subject) }},
	"iterable":  {apply: func(c *invocation) any { return is[[]any](c.subject) || is[string](plain(c.subject)) }},
	"escaped":   {apply: func(c *invocation) any { return is[markup](c.subject) }},
	"callable":  {apply: func(c *invocation) any { return is[*joiner](c.subject) }},
	"truthy":    {apply: func(c *invocation) any { return c.truthy(c.subject) }},
	"falsy":     {apply: func(c *invocation) any { return !c.truthy(c.subject) }},
	"lower":     {apply: func(c *invocation) any { return lower(c.subjectText()) == c.subjectText() }},
	"upper":     {apply: func(c *invocation) any { return upper(c.subjectText()) == c.subjectText() }},

	"even":        {apply: func(c *invocation) any { return c.remainderIs(value.Int(2), "0") }},
	"odd":         {apply: isOdd},
	"divisibleby": {params: "number!", apply: func(c *invocation) any { return c.remainderIs(c.arg(0), "0") }},

	"equalto":     equalTo,
	"eq":          equalTo,
	"sameas":      equalTo,
	"ne":          {params: "value!", apply: func(c *invocation) any { return !c.identical(c.subject, c.arg(0)) }},
	"in":          {params: "list!", apply: func(c *invocation) any { return c.contains(c.arg(0), c.subject) }},
	"lt":          inOrder("<"),
	"lessthan":    inOrder("<"),
	"le":          inOrder("<="),
	"gt":          inOrder(">"),
	"greaterthan": inOrder(">"),
	"ge":          inOrder(">="),
}

// testSymbols has the operators that select and reject take in place of a test's name.
var testSymbols = map[string]string{"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

var equalTo = function{params: "value!", apply: func(c *invocation) any { return c.identical(c.subject, c.arg(0)) }}

func inOrder(operator string) function {
	return function{params: "value!", apply: func(c *invocation) any { return c.ordered(c.subject, operator, c.arg(0)) }}
}

func isNull(c *invocation) any { return c.subject == nil }

func isOdd(c *invocation) any {
	return c.remainderIs(value.Int(2), "1") || c.remainderIs(value.Int(2), "-1")
}

func (c *invocation) remainderIs(divisor any, want value.Number) bool {
	return c.calculate("%", c.subject, divisor) == any(want)
}

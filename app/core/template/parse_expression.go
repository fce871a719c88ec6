package template

// The operators, from the loosest to the tightest:
//
//	a if b else c;  or;  and;  not;  in;  is;  comparisons;  + - ~;  * / %;  //;  **;  |;  unary - +;  . [] ()
//
// Each function here reads one level, and calls the next for its operands.

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// binaryLevels lists the levels from comparisons to **. An operator comes before any that it starts with.
var binaryLevels = [][]string{
	{"===", "!==", "==", "!=", "<=", ">=", "<", ">"},
	{"+", "-", "~"},
	{"*", "/", "%"},
	{"//"},
	{"**"},
}

var namedArgument = regexp.MustCompile(`^[\pL_][\pL\d_]*\s*=[^=]`)

func (p *parser) expression() expr {
	leave := p.nest()
	defer leave()
	p.depth += nestingWeight - 1 // nest has added the other one.
	then := p.orExpression()
	if !p.keyword("if") {
		return then
	}
	c := conditional{then: then, condition: p.orExpression(), otherwise: literal{value: ""}}
	if p.keyword("else") {
		c.otherwise = p.expression()
	}
	return c
}

func (p *parser) orExpression() expr {
	e := p.andExpression()
	for p.keyword("or") {
		p.deepen()
		e = logical{left: e, right: p.andExpression(), or: true}
	}
	return e
}

func (p *parser) andExpression() expr {
	e := p.notExpression()
	for p.keyword("and") {
		p.deepen()
		e = logical{left: e, right: p.notExpression()}
	}
	return e
}

func (p *parser) notExpression() expr {
	if p.keyword("not") {
		p.deepen()
		return not{operand: p.notExpression()}
	}
	return p.inExpression()
}

func (p *parser) inExpression() expr {
	e := p.isExpression()
	for {
		negated := p.keyword("not")
		if !p.keyword("in") {
			if negated {
				p.expected(`"in"`)
			}
			return e
		}
		p.deepen()
		e = binary{operator: "in", left: e, right: p.isExpression()}
		if negated {
			e = not{operand: e}
		}
	}
}

func (p *parser) isExpression() expr {
	subject := p.binaryExpression(0)
	if !p.keyword("is") {
		return subject
	}
	negated := p.keyword("not")
	name := p.name("a test such as defined")
	test := p.call("test", tests, name, subject)
	if negated {
		return not{operand: test}
	}
	return test
}

// binaryExpression reads one of binaryLevels.
func (p *parser) binaryExpression(level int) expr {
	if level == len(binaryLevels) {
		return p.filterExpression()
	}
	e := p.binaryExpression(level + 1)
	for {
		operator := p.operator(level)
		if operator == "" {
			return e
		}
		p.deepen()
		e = binary{operator: operator, left: e, right: p.binaryExpression(level + 1)}
	}
}

// operator reads an operator of one of binaryLevels. It returns "" if none comes next.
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

func (p *parser) filterExpression() expr {
	e := p.unaryExpression()
	for !strings.HasPrefix(p.rest(), "||") && p.accept("|") {
		p.deepen()
		e = p.filter(e)
	}
	return e
}

// unaryExpression reads a sign as a multiplication by 1 or -1.
func (p *parser) unaryExpression() expr {
	var factor value.Number
	switch {
	case p.accept("-"):
		factor = "-1"
	case p.accept("+"):
		factor = "1"
	default:
		return p.postfix(p.primary())
	}
	p.deepen()
	return binary{operator: "*", left: literal{value: factor}, right: p.unaryExpression()}
}

func (p *parser) filter(subject expr) call {
	name := p.name("a filter's name")
	return p.call("filter", filters, name, subject)
}

// call reads the arguments, if there are any, of one of the known functions. kind is what a message calls those.
func (p *parser) call(kind string, known map[string]function, name string, subject expr) call {
	f, ok := known[name]
	if !ok {
		p.failf("there is no %s %q%s", kind, name, problem.Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	c := call{name: name, function: f, subject: subject}
	if p.accept("(") {
		p.separated(")", func() { p.argument(&c) })
	}
	if !f.accepts(c.args) {
		p.failf("write it as %s(%s)", name, strings.Join(f.names(), ", "))
	}
	return c
}

// argument reads one argument into its place in c.args.
func (p *parser) argument(c *call) {
	position := len(c.args)
	if namedArgument.MatchString(p.rest()) {
		name := p.name("")
		position = slices.Index(c.function.names(), name)
		if position < 0 {
			p.failf("%s takes no %q%s", c.name, name, problem.Suggest(name, c.function.names()))
			return
		}
		p.accept("=")
	}
	for len(c.args) <= position {
		c.args = append(c.args, nil)
	}
	c.args[position] = p.expression()
}

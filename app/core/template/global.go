package template

import "millrace/app/core/value"

var globals = map[string]function{
	"range":  {"start! stop step", numberRange},
	"cycler": {"values...", newCycler},
	"joiner": {"separator", func(c *invocation) any { return &joiner{separator: c.textOr(0, ",")} }},
}

func numberRange(c *invocation) any {
	var start, stop, step any = value.Int(0), c.arg(0), value.Int(1)
	if c.given(1) {
		start, stop = stop, c.arg(1)
	}
	if c.given(2) && value.Truthy(c.number(c.arg(2))) {
		step = c.arg(2)
	}
	// Dividing the negated distance downwards rounds the count upwards.
	count := -c.number(c.calculate("//", c.calculate("-", start, stop), step)).Float()
	if 3*count > maxWork {
		c.fail(ErrTooSlow)
	}
	numbers := []any{}
	for next := c.calculate("+", start, value.Int(0)); float64(len(numbers)) < count && c.err == nil; {
		numbers = append(numbers, plain(next))
		next = c.calculate("+", next, step)
	}
	return numbers
}

// cycler hands out its values in turn, round and round.
type cycler struct {
	values  []any
	next    int
	current any
}

func newCycler(c *invocation) any {
	made := &cycler{}
	for _, arg := range c.args {
		made.values = append(made.values, c.data(arg))
	}
	return made
}

func (c *invocation) cycler() *cycler {
	found, ok := c.subject.(*cycler)
	if !ok || len(found.values) == 0 {
		c.failf("it takes a cycler with values")
		return &cycler{values: []any{nil}}
	}
	return found
}

func cycleNext(c *invocation) any {
	cy := c.cycler()
	cy.current, cy.next = cy.values[cy.next], (cy.next+1)%len(cy.values)
	return cy.current
}

func cycleReset(c *invocation) any {
	cy := c.cycler()
	cy.current, cy.next = nil, 0
	return nil
}

// joiner gives nothing when it is first called, and its separator after that.
type joiner struct {
	separator string
	called    bool
}

var callVariable = function{"", func(c *invocation) any {
	j, ok := c.subject.(*joiner)
	switch {
	case !ok:
		c.failf("only a joiner can be called")
	case j.called:
		return j.separator
	default:
		j.called = true
	}
	return ""
}}

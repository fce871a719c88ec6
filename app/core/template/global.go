package template

import "millrace/app/core/value"

var globals = map[string]function{
	"range":  {params: "start! stop step", apply: numberRange},
	"cycler": {params: "values...", apply: newCycler},
	"joiner": {params: "separator", apply: func(c *invocation) any { return &joiner{separator: c.textOr(0, ",")} }},
}

func numberRange(c *invocation) any {
	var start any = value.Int(0)
	stop := c.arg(0)
	if c.given(1) {
		start = c.arg(0)
		stop = c.arg(1)
	}
	var step any = value.Int(1)
	if c.given(2) && value.Truthy(c.number(c.arg(2))) {
		step = c.arg(2)
	}
	// Dividing the negated distance downwards rounds the count upwards.
	count := -c.number(c.calculate("//", c.calculate("-", start, stop), step)).Float()
	if 3*count > maxWork {
		c.fail(ErrTooSlow)
	}
	numbers := []any{}
	next := c.calculate("+", start, value.Int(0)) // Adding 0 makes a number of a text.
	for float64(len(numbers)) < count {
		if c.err != nil {
			return nil
		}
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
	cy.current = cy.values[cy.next]
	cy.next = (cy.next + 1) % len(cy.values)
	return cy.current
}

func cycleReset(c *invocation) any {
	cy := c.cycler()
	cy.current = nil
	cy.next = 0
	return nil
}

// joiner gives nothing when it is first called, and its separator after that.
type joiner struct {
	separator string
	called    bool
}

// callVariable is what a variable with brackets after it does.
var callVariable = function{apply: callJoiner}

func callJoiner(c *invocation) any {
	j, ok := c.subject.(*joiner)
	if !ok {
		c.failf("only a joiner can be called")
		return ""
	}
	if !j.called {
		j.called = true
		return ""
	}
	return j.separator
}

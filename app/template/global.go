package template

import (
	"cmp"
	"math"
)

var globals = map[string]function{
	"range":  {"start! stop step", numberRange},
	"cycler": {"values...", newCycler},
	"joiner": {"separator", func(c *invocation) any { return &joiner{separator: c.textOr(0, ",")} }},
}

func numberRange(c *invocation) any {
	start, stop, step := 0.0, c.number(c.arg(0)).Float(), 1.0
	if c.given(1) {
		start, stop = stop, c.number(c.arg(1)).Float()
	}
	if c.given(2) {
		step = cmp.Or(c.number(c.arg(2)).Float(), 1)
	}
	count := math.Ceil((stop - start) / step)
	if numbers := []any{}; math.IsNaN(count) || count <= 0 || !c.spend(3*int(min(count, maxWork))) {
		return numbers
	}
	numbers := make([]any, int(count))
	for i := range numbers {
		numbers[i] = c.float(start + float64(i)*step)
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

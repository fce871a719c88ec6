package template

import (
	"math"
	"math/big"
	"regexp"
	"strings"

	"millrace/app/value"
)

var numberFilters = map[string]function{
	"abs":   {"", func(c *invocation) any { return value.Number(strings.TrimPrefix(string(c.number(c.subject)), "-")) }},
	"round": {"precision method", round},
	"int":   {"default base", toInt},
	"float": {"default", toFloat},
}

func round(c *invocation) any {
	n, precision := c.number(c.subject), c.intOr(0, 0)
	if isWhole(n) && precision >= 0 {
		return n
	}
	factor := math.Pow10(precision)
	scaled := n.Float() * factor
	switch c.textOr(1, "") {
	case "ceil":
		scaled = math.Ceil(scaled)
	case "floor":
		scaled = math.Floor(scaled)
	default:
		scaled = math.Floor(scaled + 0.5)
	}
	return c.float(scaled / factor)
}

// leadingText is as much of the subject as a number can be read from.
func (c *invocation) leadingText() string {
	if _, missing := c.subject.(undefined); missing && len(c.args) > 0 {
		return "" // The filter's own default covers it.
	}
	text := trim(c.self())
	return text[:min(len(text), 300)]
}

func (c *invocation) notANumber() any {
	if c.given(0) {
		return c.arg(0)
	}
	if missing, ok := c.subject.(undefined); ok {
		return missing
	}
	return undefined{what: c.describe(c.data(c.subject)) + " doesn't start with a number"}
}

func toInt(c *invocation) any {
	if n, ok := c.subject.(value.Number); ok && !isWhole(n) && !c.given(1) {
		return c.float(math.Trunc(n.Float()))
	}
	text, base := strings.ToLower(c.leadingText()), c.intOr(1, 10)
	if base < 2 || base > 36 {
		c.failf("the base must be from 2 to 36")
		return nil
	}
	digits, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	digits = strings.TrimSuffix(digits, strings.TrimLeft(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]))
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return c.notANumber()
	}
	if negative {
		n.Neg(n)
	}
	return value.Number(n.String())
}

var leadingFloat = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?`)

func toFloat(c *invocation) any {
	n, _ := value.ToNumber(leadingFloat.FindString(c.leadingText()))
	if n, ok := normalize(n); ok {
		return n
	}
	return c.notANumber()
}

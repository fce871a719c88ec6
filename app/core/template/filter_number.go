package template

import (
	"math/big"
	"regexp"
	"strings"

	"millrace/app/core/value"
)

var numberFilters = map[string]function{
	"abs":   {apply: absolute},
	"round": {params: "precision method", apply: round},
	"int":   {params: "default base", apply: toInt},
	"float": {params: "default", apply: toFloat},
}

func absolute(c *invocation) any {
	if f, ok := c.subject.(fraction); ok {
		return c.fromRatio(new(big.Rat).Abs(f.exact))
	}
	return value.Number(strings.TrimPrefix(string(c.number(c.subject)), "-"))
}

// roundHalfUp sends a half to the greater number, as JavaScript does: 2.5 to 3, and -2.5 to -2.
func roundHalfUp(r *big.Rat) *big.Int { return floor(new(big.Rat).Add(r, big.NewRat(1, 2))) }

var roundings = map[string]func(*big.Rat) *big.Int{
	"":       roundHalfUp,
	"common": roundHalfUp,
	"round":  roundHalfUp,
	"ceil":   ceiling,
	"floor":  floor,
}

func round(c *invocation) any {
	n, precision, method := c.number(c.subject), c.intOr(0, 0), c.textOr(1, "")
	toWhole, ok := roundings[method]
	if !ok {
		c.failf(`there is no method %q; choose from common, ceil, floor`, value.Shorten(method, 40))
		return nil
	}
	if _, isSmall := smallInt(n); isSmall && precision >= 0 && !is[fraction](c.subject) {
		return n
	}
	precision = min(max(precision, -maxExponent), maxExponent)
	factor := c.ratio("1e" + value.Int(precision))
	rounded := toWhole(new(big.Rat).Mul(c.ratio(c.subject), factor))
	c.spend(20 + rounded.BitLen()/8)
	return c.checked(normalize(value.Number(rounded.String()) + "e" + value.Int(-precision)))
}

// toFixed sends a half away from zero, as JavaScript does.
func toFixed(c *invocation) any {
	exact := c.ratio(c.subject)
	if !c.spend(50) {
		return nil
	}
	return exact.FloatString(min(max(c.intOr(0, 0), 0), 100))
}

// leadingText returns as much of the subject as a number can be read from.
func (c *invocation) leadingText() string {
	if _, missing := c.subject.(undefined); missing && len(c.args) > 0 {
		return "" // The filter's own default covers it.
	}
	text := trim(c.subjectText())
	return strings.Replace(text[:min(len(text), 1000)], "−", "-", 1) // Spreadsheets write a true minus sign.
}

// notANumber returns the filter's default if it has one, and otherwise an undefined that says why.
func (c *invocation) notANumber() any {
	if c.given(0) {
		return c.arg(0)
	}
	if missing, ok := c.subject.(undefined); ok {
		return missing
	}
	return undefined{what: c.describe(c.data(c.subject)) + " doesn't start with a number"}
}

var (
	leadingDecimal = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`)
	// numberGoesOn matches what follows the first digits of "1,200.50", "1 200" or "12-", and not a unit as in "12px".
	numberGoesOn = regexp.MustCompile(`^(?:[.,'’_\pZ٫٬，]\d|-$)`)
	leadingHex   = regexp.MustCompile(`^[-+]?0[xX][[:xdigit:]]`)
)

// refuseCutNumber fails if the number at the start of the text is only a part of what was meant. A default doesn't
// replace such a text, since it does hold an amount.
func (c *invocation) refuseCutNumber(text, rest string) {
	if numberGoesOn.MatchString(rest) {
		c.failf(`%s is not a plain number, and would be read only as far as %q. `+
			`Write it like 1200.50, as | replace(",", "") does with 1,200.50`,
			value.Describe(text), value.Shorten(strings.TrimSuffix(text, rest), 40))
	}
}

// leadingNumber reads the decimal number that the subject starts with.
func (c *invocation) leadingNumber() (value.Number, bool) {
	if n, ok := c.subject.(value.Number); ok {
		return n, true
	}
	text := c.leadingText()
	digits := leadingDecimal.FindString(text)
	if digits == "" {
		return "", false
	}
	c.refuseCutNumber(text, text[len(digits):])
	if leadingHex.MatchString(text) {
		c.failf("%s is hexadecimal; read it with int(base=16)", value.Describe(text))
	}
	n, ok := value.ToNumber(digits)
	if !ok {
		c.fail(errOutOfRange)
		return "0", true
	}
	return n, true
}

func toFloat(c *invocation) any {
	if is[fraction](c.subject) {
		return c.subject
	}
	n, found := c.leadingNumber()
	if !found {
		return c.notANumber()
	}
	return c.checked(normalize(n))
}

func toInt(c *invocation) any {
	if base := c.intOr(1, 10); base != 10 {
		return c.intInBase(base)
	}
	subject := c.subject
	if !is[fraction](subject) {
		n, found := c.leadingNumber()
		if !found {
			return c.notANumber()
		}
		if small, ok := smallInt(n); ok {
			return value.Int(int(small))
		}
		subject = n
	}
	return c.fromRatio(new(big.Rat).SetInt(wholePart(c.ratio(subject))))
}

var basePrefixes = map[int]string{2: "0b", 8: "0o", 16: "0x"}

func (c *invocation) intInBase(base int) any {
	if base < 2 || base > 36 {
		c.failf("the base must be from 2 to 36")
		return nil
	}
	text := strings.ToLower(c.leadingText())
	digits, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	digits = strings.TrimPrefix(digits, basePrefixes[base])
	rest := strings.TrimLeft(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base])
	n, ok := new(big.Int).SetString(strings.TrimSuffix(digits, rest), base)
	if !ok {
		return c.notANumber()
	}
	c.refuseCutNumber(text, rest)
	if negative {
		n.Neg(n)
	}
	return c.fromRatio(new(big.Rat).SetInt(n))
}

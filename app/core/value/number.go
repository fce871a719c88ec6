package value

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Number is a JSON number, exactly as it was written.
type Number string

// maxDigits bounds the length of a number, to keep comparisons cheap. A longer one is treated as text.
const maxDigits = 400

// Int makes a Number of n.
func Int(n int) Number { return Number(strconv.Itoa(n)) }

var numeric = regexp.MustCompile(`^(?:\+|(-))?(\d*)(?:\.(\d*))?([eE][+-]?\d{1,9})?$`)

// ToNumber returns v as a number if it is one, or is text that plainly spells one.
// "1,200" does not: it means different numbers in different countries.
func ToNumber(v any) (Number, bool) {
	switch v := v.(type) {
	case Number:
		return v, true
	case string:
		if len(v) > maxDigits {
			return "", false
		}
		m := numeric.FindStringSubmatch(strings.TrimSpace(v))
		if m == nil || m[2]+m[3] == "" {
			return "", false
		}
		sign, whole, fraction, exponent := m[1], m[2], m[3], m[4]
		whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
		if fraction != "" {
			fraction = "." + fraction
		}
		return Number(sign + whole + fraction + exponent), true
	}
	return "", false
}

// Float returns the nearest float64, which is an infinity for a number out of its range.
func (n Number) Float() float64 {
	f, _ := strconv.ParseFloat(string(n), 64)
	return f
}

// IsWhole reports whether the number has no fraction, as 3, 3.0 and 3e2 have none.
func (n Number) IsWhole() bool {
	d := n.decimal()
	return int64(len(d.digits)) <= d.exponent
}

// Compare orders two numbers by all of their digits, so that ids past 2^53 stay distinct.
func (n Number) Compare(other Number) int {
	a, b := n.decimal(), other.decimal()
	if a.sign != b.sign {
		return cmp.Compare(a.sign, b.sign)
	}
	return a.sign * cmp.Or(cmp.Compare(a.exponent, b.exponent), strings.Compare(a.digits, b.digits))
}

// decimal stands for sign × 0.digits × 10^exponent, with no zero at either end of digits.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

func (n Number) decimal() decimal {
	mantissa, power, _ := strings.Cut(strings.ToLower(string(n)), "e")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return decimal{}
	}
	exponent, _ := strconv.ParseInt(power, 10, 48) // It is 0 if absent, and clamped if out of range.
	d := decimal{
		sign:     1,
		digits:   strings.TrimRight(significant, "0"),
		exponent: exponent + int64(len(significant)-len(fraction)),
	}
	if negative {
		d.sign = -1
	}
	return d
}

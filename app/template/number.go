package template

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"millrace/app/value"
)

// Whole numbers are exact up to this many bits. The rest is float64, as in JavaScript.
const maxExactBits = 1024

var exponentZero = regexp.MustCompile(`(e[-+])0`)

// fromFloat writes f as JavaScript would. JSON has no way to say infinity or NaN.
func fromFloat(f float64) (n value.Number, finite bool) {
	switch size := math.Abs(f); {
	case math.IsInf(f, 0) || math.IsNaN(f):
		return "0", false
	case size == 0:
		return "0", true
	case size >= 1e21 || size < 1e-6:
		return value.Number(exponentZero.ReplaceAllString(strconv.FormatFloat(f, 'e', -1, 64), "$1")), true
	default:
		return value.Number(strconv.FormatFloat(f, 'f', -1, 64)), true
	}
}

func isWhole(n value.Number) bool { return n != "" && !strings.ContainsAny(string(n), ".eE") }

// normalize writes a number in its shortest form. A whole one keeps all of its digits.
func normalize(n value.Number) (_ value.Number, finite bool) {
	if n == "" || isWhole(n) {
		return n, n != ""
	}
	return fromFloat(n.Float())
}

// coerce reads a value as a number the way JavaScript's operators do.
func coerce(v any) (value.Number, bool) {
	switch v := v.(type) {
	case nil:
		return "0", true
	case bool:
		if v {
			return "1", true
		}
		return "0", true
	case string:
		if len(v) < 100 && strings.TrimSpace(v) == "" {
			return "0", true
		}
	}
	return value.ToNumber(v)
}

// number is an operand of arithmetic, where a missing value is always a mistake.
func (s *Scope) number(v any) value.Number {
	if u, missing := v.(undefined); missing {
		s.failf("%s, so it can't be used in arithmetic. Correct the path, or add | default(0) if it may be absent", u)
	}
	v = s.data(v)
	n, ok := coerce(v)
	if !ok {
		s.failf("expected a number, not %s", s.describe(v))
		return "0"
	}
	return n
}

func (s *Scope) float(f float64) value.Number {
	n, finite := fromFloat(f)
	if !finite {
		s.failf("the arithmetic has no finite answer, as when dividing by zero")
	}
	return n
}

func (s *Scope) calculate(operator string, left, right any) any {
	a, b := s.number(left), s.number(right)
	if !s.spend(3) {
		return nil
	}
	f := floatOperators[operator](a.Float(), b.Float())
	// Below 2^53, a float64 is exact already.
	if isWhole(a) && isWhole(b) && (len(a) > 15 || len(b) > 15 || math.Abs(f) > 1<<53) && s.spend(50) {
		if exact := calculateExactly(operator, a, b); exact != nil && exact.BitLen() <= maxExactBits {
			return value.Number(exact.String())
		}
	}
	return s.float(f)
}

var floatOperators = map[string]func(a, b float64) float64{
	"+":  func(a, b float64) float64 { return a + b },
	"-":  func(a, b float64) float64 { return a - b },
	"*":  func(a, b float64) float64 { return a * b },
	"/":  func(a, b float64) float64 { return a / b },
	"//": func(a, b float64) float64 { return math.Floor(a / b) },
	"%":  math.Mod,
	"**": math.Pow,
}

// calculateExactly returns nil where the answer is no whole number of a sensible size.
func calculateExactly(operator string, left, right value.Number) *big.Int {
	a, _ := new(big.Int).SetString(string(left), 10)
	b, _ := new(big.Int).SetString(string(right), 10)
	switch operator {
	case "+":
		return a.Add(a, b)
	case "-":
		return a.Sub(a, b)
	case "*":
		return a.Mul(a, b)
	case "**":
		if b.Sign() < 0 || b.BitLen() > 10 || a.BitLen()*int(b.Int64()) > 2*maxExactBits {
			return nil
		}
		return a.Exp(a, b, nil)
	}
	if b.Sign() == 0 {
		return nil
	}
	quotient, remainder := new(big.Int).QuoRem(a, b, new(big.Int))
	switch {
	case operator == "%":
		return remainder
	case remainder.Sign() == 0 || operator == "//" && remainder.Sign() == b.Sign():
		return quotient
	case operator == "//":
		return quotient.Sub(quotient, big.NewInt(1))
	default:
		return nil
	}
}

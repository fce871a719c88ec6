package template

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"millrace/app/core/value"
)

const (
	// maxExponent bounds numbers in arithmetic to about JavaScript's range, so that none is costly to work with.
	maxExponent = 308
	minExponent = -324
	// maxQuotientDigits is how long a quotient or a power with a fraction may be, and still be written out exactly.
	maxQuotientDigits = 34
	// maxFractionBits bounds the numerator and denominator of a fraction, which a loop could make grow without end.
	maxFractionBits = 4096
)

// decimals has enough digits for every whole number within the range.
// Only a longer result, which has a fraction, is rounded.
var decimals = apd.BaseContext.WithPrecision(maxExponent + 2)

var (
	errNoFiniteAnswer = errors.New("the arithmetic has no finite answer, as when dividing by zero")
	errOutOfRange     = errors.New("the number is too large or too small for arithmetic, which goes from 1e-324 to 1e308")
)

// fraction is a result that decimals can't write out, such as 1 / 3. Further arithmetic goes on from its exact
// value, so that 1 / 3 * 3 is 1. Anywhere else it is the number nearest.
type fraction struct {
	exact   *big.Rat
	nearest value.Number
}

func inRange(d *apd.Decimal) bool {
	exponent := int64(d.Exponent) + d.NumDigits() - 1
	return d.IsZero() || exponent >= minExponent && exponent <= maxExponent
}

func toDecimal(n value.Number) (*apd.Decimal, error) {
	// apd would work out a power of ten for a vast exponent before it could be refused.
	if _, exponent, ok := strings.Cut(strings.ToLower(string(n)), "e"); ok {
		if e, err := strconv.Atoi(exponent); err != nil || e > 1000 || e < -1000 {
			return nil, errOutOfRange
		}
	}
	d, _, err := apd.NewFromString(string(n))
	if err != nil || !inRange(d) {
		return nil, errOutOfRange
	}
	return d, nil
}

// fromDecimal writes a number without needless zeros. Like JavaScript, it gives an exponent to one below a millionth.
func fromDecimal(d *apd.Decimal) (value.Number, error) {
	if !inRange(d) {
		return "0", errOutOfRange
	}
	d.Reduce(d)
	if int64(d.Exponent)+d.NumDigits() <= -6 {
		return value.Number(d.Text('e')), nil
	}
	return value.Number(d.Text('f')), nil
}

// normalize writes a number in its shortest form, with all of its digits.
func normalize(n value.Number) (value.Number, error) {
	d, err := toDecimal(n)
	if err != nil {
		return "0", err
	}
	if _, err := decimals.Round(d, d); err != nil {
		return "0", errOutOfRange
	}
	return fromDecimal(d)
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

// number returns an operand of arithmetic, where a missing value is always a mistake.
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

// checked fails the rendering if a number could not be made.
func (s *Scope) checked(n value.Number, err error) value.Number {
	if err != nil {
		s.fail(err)
		return "0"
	}
	return n
}

func (s *Scope) decimal(n value.Number) *apd.Decimal {
	d, err := toDecimal(n)
	if err != nil {
		s.fail(err)
		return new(apd.Decimal)
	}
	s.spend(int(d.NumDigits()+int64(max(d.Exponent, -d.Exponent))) / 8)
	return d
}

// ratio returns the exact value of an operand. The caller must not change it.
func (s *Scope) ratio(v any) *big.Rat {
	if f, ok := v.(fraction); ok {
		return f.exact
	}
	r, _ := new(big.Rat).SetString(s.decimal(s.number(v)).Text('f')) // A finite decimal is always read.
	return r
}

// fromRatio gives a Number if decimals can write r out, and otherwise a fraction.
func (s *Scope) fromRatio(r *big.Rat) any {
	bits := r.Num().BitLen() + r.Denom().BitLen()
	if !s.spend(20 + bits/8) {
		return value.Int(0)
	}
	if r.IsInt() {
		return s.checked(normalize(value.Number(r.Num().String())))
	}
	if places, ends := r.FloatPrec(); ends && bits <= maxFractionBits {
		written := r.FloatString(places)
		if significant := strings.TrimLeft(written, "-0."); len(significant) <= maxQuotientDigits+1 {
			return s.checked(normalize(value.Number(written)))
		}
	}
	if bits > maxFractionBits {
		return s.approximate(r)
	}
	return fraction{exact: r, nearest: s.approximate(r)}
}

// approximate gives the digits of the nearest float64, as JavaScript would, or six places where those would be too few.
func (s *Scope) approximate(r *big.Rat) value.Number {
	f, _ := r.Float64()
	if math.Abs(f) >= 1e12 {
		return s.checked(normalize(value.Number(r.FloatString(6))))
	}
	return s.fromFloat(f)
}

func (s *Scope) fromFloat(f float64) value.Number {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		s.fail(errNoFiniteAnswer)
		return "0"
	}
	return s.checked(normalize(value.Number(strconv.FormatFloat(f, 'e', -1, 64))))
}

func floor(r *big.Rat) *big.Int { return new(big.Int).Div(r.Num(), r.Denom()) }

func wholePart(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

func ceiling(r *big.Rat) *big.Int {
	negated := floor(new(big.Rat).Neg(r))
	return negated.Neg(negated)
}

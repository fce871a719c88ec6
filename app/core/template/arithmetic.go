package template

import (
	"math"
	"math/big"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"millrace/app/core/value"
)

// calculate applies an arithmetic operator exactly, in the cheapest of three ways that can: as int64,
// as decimals or as ratios. It gives a Number or a fraction.
func (s *Scope) calculate(operator string, left, right any) any {
	a, b := s.number(left), s.number(right)
	if !s.spend(3) {
		return nil
	}
	if is[fraction](left) || is[fraction](right) {
		return s.calculateRatios(operator, s.ratio(left), s.ratio(right))
	}
	if result, ok := calculateSmall(operator, a, b); ok {
		return value.Number(strconv.FormatInt(result, 10))
	}
	operation, ok := decimalOperations[operator]
	if !ok {
		return s.calculateRatios(operator, s.ratio(a), s.ratio(b))
	}
	s.spend(3)
	var result apd.Decimal
	if _, err := operation(&result, s.decimal(a), s.decimal(b)); err != nil {
		s.fail(errOutOfRange)
	}
	return s.checked(fromDecimal(&result))
}

var decimalOperations = map[string]func(result, a, b *apd.Decimal) (apd.Condition, error){
	"+": decimals.Add,
	"-": decimals.Sub,
	"*": decimals.Mul,
}

// smallInt reads a whole number of up to 18 digits. The sum of two fits an int64.
func smallInt(n value.Number) (int64, bool) {
	if len(n) > 18 {
		return 0, false
	}
	for i := range len(n) {
		if n[i] == '.' || n[i] > '9' {
			return 0, false // ParseInt would allocate an error.
		}
	}
	parsed, err := strconv.ParseInt(string(n), 10, 64)
	return parsed, err == nil
}

// calculateSmall handles the usual case, in which both operands and the result are small whole numbers.
func calculateSmall(operator string, left, right value.Number) (result int64, ok bool) {
	a, aIsSmall := smallInt(left)
	b, bIsSmall := smallInt(right)
	if !aIsSmall || !bIsSmall {
		return 0, false
	}
	switch {
	case operator == "+":
		return a + b, true
	case operator == "-":
		return a - b, true
	case operator == "*":
		return a * b, len(left)+len(right) <= 18
	case b == 0:
		return 0, false
	case operator == "%":
		return a % b, true
	case operator == "/":
		return a / b, a%b == 0
	case operator == "//":
		return a / b, a%b == 0 || (a < 0) == (b < 0)
	default:
		return 0, false
	}
}

func (s *Scope) calculateRatios(operator string, a, b *big.Rat) any {
	result := new(big.Rat)
	switch operator {
	case "+":
		return s.fromRatio(result.Add(a, b))
	case "-":
		return s.fromRatio(result.Sub(a, b))
	case "*":
		return s.fromRatio(result.Mul(a, b))
	case "**":
		return s.power(a, b)
	}
	if b.Sign() == 0 {
		s.fail(errNoFiniteAnswer)
		return value.Int(0)
	}
	result.Quo(a, b)
	switch operator {
	case "//":
		result.SetInt(floor(result))
	case "%": // As in JavaScript, the remainder has the sign of a.
		result.SetInt(wholePart(result))
		result.Sub(a, result.Mul(result, b))
	}
	return s.fromRatio(result)
}

// power is exact for a whole exponent that gives a result of a sensible size. Any other is worked out in float64.
func (s *Scope) power(base, exponent *big.Rat) any {
	bits := int64(base.Num().BitLen() + base.Denom().BitLen())
	times := new(big.Int).Abs(exponent.Num())
	isSmall := exponent.IsInt() && times.BitLen() < 16 && bits*times.Int64() <= maxFractionBits
	if !isSmall || base.Sign() == 0 {
		b, _ := base.Float64()
		e, _ := exponent.Float64()
		s.spend(20)
		return s.fromFloat(math.Pow(b, e))
	}
	numerator := new(big.Int).Exp(base.Num(), times, nil)
	denominator := new(big.Int).Exp(base.Denom(), times, nil)
	if exponent.Sign() < 0 {
		numerator, denominator = denominator, numerator
	}
	return s.fromRatio(new(big.Rat).SetFrac(numerator, denominator))
}

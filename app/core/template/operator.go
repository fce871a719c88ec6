package template

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

type binary struct {
	operator    string
	left, right expr
}

func (b binary) eval(s *Scope) any {
	left, right := s.eval(b.left), s.eval(b.right)
	switch b.operator {
	case "==", "!=":
		return s.looselyEqual(left, right) == (b.operator == "==")
	case "===", "!==":
		return s.identical(left, right) == (b.operator == "===")
	case "<", "<=", ">", ">=":
		return s.ordered(left, b.operator, right)
	case "in":
		return s.contains(right, left)
	case "~":
		return s.concatenate(left, right)
	case "+":
		return s.add(left, right)
	default:
		return s.calculate(b.operator, left, right)
	}
}

// identical implements ===. Lists and objects are compared by what they hold.
func (s *Scope) identical(left, right any) bool {
	_, leftMissing := left.(undefined)
	_, rightMissing := right.(undefined)
	a, b := s.peek(left), s.peek(right)
	if _, ok := s.measure(a); !ok || leftMissing || rightMissing {
		return leftMissing && rightMissing
	}
	return value.Identical(a, b)
}

// looselyEqual implements ==, which compares a number, a boolean and a text as numbers.
func (s *Scope) looselyEqual(left, right any) bool {
	a, b := s.peek(left), s.peek(right)
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	if a != nil && b != nil && (!aIsText || !bIsText) {
		x, aIsNumber := coerce(a)
		y, bIsNumber := coerce(b)
		if aIsNumber && bIsNumber && s.spend(4) {
			return x.Compare(y) == 0
		}
	}
	return s.identical(a, b)
}

// ordered implements <, <=, > and >=.
func (s *Scope) ordered(left any, operator string, right any) bool {
	order := s.compare(left, right)
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	default:
		return order >= 0
	}
}

func (s *Scope) compare(left, right any) int {
	a, b := s.peek(left), s.peek(right)
	s.measure(a)
	s.measure(b)
	if !s.spend(4) {
		return 0
	}
	order, err := value.Compare(a, b)
	if err != nil {
		for _, operand := range []any{left, right} {
			if u, missing := operand.(undefined); missing {
				s.failf("%w (%s)", err, u)
			}
		}
		s.fail(err)
	}
	return order
}

// contains implements the operator "in".
func (s *Scope) contains(whole, part any) bool {
	switch whole := s.peek(whole).(type) {
	case nil:
		return false
	case []any:
		return slices.ContainsFunc(whole, func(item any) bool { return s.spend(2) && s.identical(item, part) })
	case *value.Object:
		return s.peek(part) != nil && whole.Has(s.text(part))
	case string:
		return s.peek(part) != nil && s.afford(len(whole)) && strings.Contains(whole, s.text(part))
	default:
		s.failf("in looks in a list, an object or a text, not %s", s.describe(whole))
		return false
	}
}

func (s *Scope) concatenate(left, right any) any {
	a, b := s.text(left), s.text(right)
	if !s.afford(len(a) + len(b)) {
		return nil
	}
	return a + b
}

// add joins if either side is text, and otherwise adds.
func (s *Scope) add(left, right any) any {
	for _, operand := range []any{left, right} {
		switch operand.(type) {
		case string, markup, dumped, encoded:
			return s.concatenate(left, right)
		case []any:
			s.failf("+ doesn't join lists; use | concat(other)")
		}
	}
	return s.calculate("+", left, right)
}

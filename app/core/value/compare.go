package value

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/app/core/datetime"
)

// Equal reports whether two values say the same. Text equals the number or
// boolean that it spells, but two texts must match to the letter: "07" is not "7".
func Equal(a, b any) bool {
	switch a := a.(type) {
	case string:
		if text, ok := b.(string); ok {
			return a == text
		}
		return Equal(b, a)
	case Number:
		n, ok := ToNumber(b)
		return ok && a.Compare(n) == 0
	case bool:
		return b == any(a) || b == any(Text(a))
	case []any:
		list, ok := b.([]any)
		return ok && slices.EqualFunc(a, list, Equal)
	case *Object:
		object, ok := b.(*Object)
		return ok && equalObjects(a, object, Equal)
	default:
		return b == nil
	}
}

// Identical is Equal without the reading of text as another type.
func Identical(a, b any) bool {
	switch a := a.(type) {
	case Number:
		n, ok := b.(Number)
		return ok && (a == n || a.Compare(n) == 0)
	case []any:
		list, ok := b.([]any)
		return ok && slices.EqualFunc(a, list, Identical)
	case *Object:
		object, ok := b.(*Object)
		return ok && equalObjects(a, object, Identical)
	default:
		return a == b
	}
}

func equalObjects(a, b *Object, equal func(a, b any) bool) bool {
	for key, member := range a.All() {
		if other, ok := b.Lookup(key); !ok || !equal(member, other) {
			return false
		}
	}
	return a.Len() == b.Len()
}

// Compare orders two numbers (numeric text counts) or two other texts. Any
// other pair is an error, because a guess would send a run down the wrong branch.
func Compare(a, b any) (int, error) {
	x, aIsNumber := ToNumber(a)
	y, bIsNumber := ToNumber(b)
	if aIsNumber && bIsNumber {
		return x.Compare(y), nil
	}
	s, aIsText := a.(string)
	t, bIsText := b.(string)
	areOtherTexts := aIsText && bIsText && !aIsNumber && !bIsNumber
	if areOtherTexts && (!isCommaNumber(s) || !isCommaNumber(t)) {
		return compareTexts(s, t), nil
	}
	const message = "can't order %s and %s; both must be plain numbers, or both other texts"
	return 0, fmt.Errorf(message, Describe(a), Describe(b))
}

// isCommaNumber reports whether a text is an amount such as "10,000", which as text would come before "9,000".
func isCommaNumber(text string) bool {
	if len(text) > maxDigits || !strings.Contains(text, ",") {
		return false
	}
	_, isNumber := ParseTyped(text)
	_, _, isAmbiguous := TwoReadings(text)
	return isNumber || isAmbiguous
}

// compareTexts orders two times that name their offsets by which is earlier, and any other texts by their characters.
func compareTexts(a, b string) int {
	if first, ok := instant(a); ok {
		if second, ok := instant(b); ok {
			return first.Compare(second)
		}
	}
	return strings.Compare(a, b)
}

// instant returns the time that a text spells, if it names its offset.
func instant(text string) (time.Time, bool) {
	// This quick test keeps most texts from being parsed.
	if len(text) < len("20300131T09Z") || len(text) > 100 || !strings.ContainsAny(text, ":T") {
		return time.Time{}, false
	}
	m, err := datetime.Parse(text, time.UTC)
	return m.Time, err == nil && m.HasOffset
}

// Contains looks for part among a list's elements, an object's keys or within text.
func Contains(whole, part any) bool {
	switch whole := whole.(type) {
	case nil:
		return false
	case []any:
		return slices.ContainsFunc(whole, equalTo(part))
	case *Object:
		return part != nil && whole.Has(Text(part))
	default:
		return part != nil && strings.Contains(Text(whole), Text(part))
	}
}

// equalTo returns a test for Equal to wanted. It parses wanted once, however many numbers it is then compared with.
func equalTo(wanted any) func(any) bool {
	n, isNumber := ToNumber(wanted)
	exact := n.decimal()
	return func(v any) bool {
		if other, ok := v.(Number); ok {
			return isNumber && other.decimal() == exact
		}
		return Equal(v, wanted)
	}
}

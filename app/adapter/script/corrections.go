package script

import (
	"math"
	"strconv"
	"strings"

	"millrace/app/core/value"
)

// correctionOf returns what JSON.parse would lose of v, or nil. interpreter/js/run.js describes the form.
func correctionOf(v any) (any, error) {
	var order any
	var members []any
	switch v := v.(type) {
	case value.Number:
		return numberCorrection(v)
	case []any:
		for i, item := range v {
			correction, err := correctionOf(item)
			if err != nil {
				return nil, err
			}
			if correction != nil {
				members = append(members, []any{strconv.Itoa(i), correction})
			}
		}
	case *value.Object:
		for key, member := range v.All() {
			correction, err := correctionOf(member)
			if err != nil {
				return nil, err
			}
			if correction != nil {
				members = append(members, []any{key, correction})
			}
			if order == nil && isIndex(key) {
				order = value.List(v.Keys())
			}
		}
	}
	if order == nil && members == nil {
		return nil, nil
	}
	return []any{order, members}, nil
}

// isIndex reports whether JavaScript may move a key to the front of its object.
func isIndex(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r < '0' || r > '9' })
}

// numberCorrection returns the digits of a number that JavaScript's own can't hold, or nil.
func numberCorrection(n value.Number) (any, error) {
	const safeDigits = 15
	const maxSafeInteger = 1<<53 - 1

	digits := string(n)
	if len(digits) <= safeDigits && !strings.ContainsAny(digits, "eE") {
		return nil, nil
	}
	nearest, err := strconv.ParseFloat(digits, 64)
	if !strings.ContainsAny(digits, ".eE") {
		if math.Abs(nearest) > maxSafeInteger {
			return digits, nil
		}
		return nil, nil
	}
	if err != nil {
		return nil, Failure("with: the number " + value.Shorten(digits, 80) + " is too large for JavaScript; pass it as text")
	}
	if n.Compare(value.Number(strconv.FormatFloat(nearest, 'e', -1, 64))) != 0 {
		return digits, nil
	}
	return nil, nil
}

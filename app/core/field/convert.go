package field

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Convert gives a single value the field's type, where only one meaning is possible ("30" for 30,
// "post" for "POST"), and checks it against the field's limits. The error's text is for users.
func (f Field) Convert(v any) (any, error) {
	switch f.Kind {
	case Text:
		return f.convertText(v)
	case Number, Integer:
		return f.convertNumber(v)
	case Bool:
		return convertBool(v)
	case Choice:
		return f.convertChoice(v)
	default:
		return v, nil
	}
}

func (f Field) convertText(v any) (any, error) {
	switch v.(type) {
	case nil, []any, *value.Object:
		return nil, fmt.Errorf("must be text, not %s", value.Describe(v))
	}
	text := value.Text(v)
	if f.Pattern != nil && !f.Pattern.MatchString(text) {
		return nil, fmt.Errorf("%q is not allowed; use %s", value.Shorten(text, 80), f.Pattern.Rule)
	}
	return text, nil
}

func (f Field) convertNumber(v any) (any, error) {
	n, ok := value.ToNumber(v)
	if !ok {
		return nil, notANumber(v)
	}
	if f.Kind == Integer && !n.IsWhole() {
		return nil, fmt.Errorf("must be a whole number, not %s", n)
	}
	if f.Max != 0 && (n.Float() < f.Min || n.Float() > f.Max) {
		given := value.Shorten(string(n), 80)
		return nil, fmt.Errorf("must be from %s to %s, not %s", formatLimit(f.Min), formatLimit(f.Max), given)
	}
	return n, nil
}

func notANumber(v any) error {
	message := "must be a number, written like 1200 or 0.5, not " + value.Describe(v)
	text, _ := v.(string)
	if grouped, fractional, ok := value.TwoReadings(text); ok {
		message += fmt.Sprintf(", which could mean %s or %s", grouped, fractional)
	}
	return errors.New(message)
}

// formatLimit writes a number without an exponent.
func formatLimit(limit float64) string { return strconv.FormatFloat(limit, 'f', -1, 64) }

func convertBool(v any) (any, error) {
	switch strings.ToLower(strings.TrimSpace(value.Text(v))) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return nil, fmt.Errorf("must be true or false, not %s", value.Describe(v))
}

func (f Field) convertChoice(v any) (any, error) {
	text := value.Text(v)
	var matchesIgnoringCase []string
	for _, option := range f.Options {
		if option == text {
			return option, nil
		}
		if strings.EqualFold(option, strings.TrimSpace(text)) {
			matchesIgnoringCase = append(matchesIgnoringCase, option)
		}
	}
	if len(matchesIgnoringCase) == 1 {
		return matchesIgnoringCase[0], nil
	}
	return nil, fmt.Errorf("can't be %q%s", value.Shorten(text, 80), problem.Suggest(text, f.Options))
}

package value

import (
	"regexp"
	"strings"
)

// These are matched against a number without its sign, in which every space or apostrophe has become a plain space.
var (
	decimalComma = regexp.MustCompile(`^\d*,\d+$`)
	eitherComma  = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	// Each of these has the mark between thousands as its first group.
	groupedForms = []*regexp.Regexp{
		regexp.MustCompile(`^[1-9]\d{0,2}(?:(,)\d{3})+(?:\.\d+)?$`),
		regexp.MustCompile(`^[1-9]\d{0,2}(?:(\.)\d{3})+(?:,\d+)?$`),
		regexp.MustCompile(`^[1-9]\d{0,2}(?:( )\d{3})+(?:[.,]\d+)?$`),
	}
	typedMarks = strings.NewReplacer("\u00a0", " ", "\u2009", " ", "\u202f", " ", "'", " ", "’", " ", "−", "-")
)

// ParseTyped reads a number that a person typed into a field. Beyond what ToNumber reads, it takes a decimal comma
// ("12,5") and marks between thousands ("1,200.50", "1.200,50", "1 200"). A single point is always the decimal point.
// It refuses a number whose comma could be either, such as "1,200".
func ParseTyped(text string) (Number, bool) {
	if n, ok := ToNumber(text); ok || len(text) > maxDigits {
		return n, ok
	}
	sign, digits := cutSign(text)
	if eitherComma.MatchString(digits) {
		return "", false
	}
	if decimalComma.MatchString(digits) {
		return ToNumber(sign + strings.Replace(digits, ",", ".", 1))
	}
	if n, ok := ToNumber(sign + digits); ok {
		return n, true
	}
	for _, form := range groupedForms {
		if match := form.FindStringSubmatch(digits); match != nil {
			ungrouped := strings.ReplaceAll(digits, match[1], "")
			return ToNumber(sign + strings.Replace(ungrouped, ",", ".", 1))
		}
	}
	return "", false
}

// TwoReadings gives both meanings of a text such as "1,200": 1200 and 1.2. For any other text, ok is false.
func TwoReadings(text string) (grouped, fractional Number, ok bool) {
	sign, digits := cutSign(text)
	if !eitherComma.MatchString(digits) {
		return "", "", false
	}
	whole, fraction, _ := strings.Cut(digits, ",")
	grouped, _ = ToNumber(sign + whole + fraction)
	fractional, _ = ToNumber(sign + whole + "." + strings.TrimRight(fraction, "0"))
	return grouped, fractional, true
}

func cutSign(text string) (sign, digits string) {
	text = typedMarks.Replace(strings.TrimSpace(text))
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[:1], text[1:]
	}
	return "", text
}

package views

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/app/core/value"
)

// Short names, for use in templates.
var (
	itoa     = strconv.Itoa
	boolText = strconv.FormatBool
)

// ifElse chooses a value inside an attribute or a call, where a template has no room for an if statement.
func ifElse[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// capitalize makes the first letter of a text a capital, if it is an ASCII letter.
func capitalize[T ~string](text T) string {
	if text == "" || text[0] >= 0x80 {
		return string(text)
	}
	return strings.ToUpper(string(text[:1])) + string(text[1:])
}

// Count returns a number with its noun, such as "1 run" or "1,200 runs".
func Count(n int, singular string) string { return withCommas(n) + " " + pluralize(n, singular) }

func pluralize(n int, singular string) string {
	if n == 1 {
		return singular
	}
	return singular + "s"
}

// withCommas writes a number with commas between its thousands.
func withCommas(n int) string {
	if n < 1000 {
		return itoa(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func percent(n float64) string { return fmt.Sprintf("%.1f%%", n) }

// formatDuration writes a duration in at most two units. Anything shorter than a millisecond is "1 ms".
func formatDuration(d time.Duration) string {
	seconds := int(d.Seconds())
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 1))
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	case d < 24*time.Hour:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	default:
		return fmt.Sprintf("%d d %d h", seconds/86400, seconds/3600%24)
	}
}

// joinWithDots joins the parts that are not empty, with " · " between them.
func joinWithDots(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// excerpt returns the start of a text from outside, with only characters that can be shown.
func excerpt(text string, limit int) string { return value.Printable(value.Shorten(text, limit)) }

// startsWithVerb matches a problem's message that was written to follow the name of its field.
var startsWithVerb = regexp.MustCompile(`^(?:is|must|can't|has|needs|belongs|doesn't|forms|makes|nests) `)

// asSentence turns a problem's message into a sentence: "is required" becomes "This is required."
func asSentence(message string) string {
	if startsWithVerb.MatchString(message) {
		message = "this " + message
	}
	if !strings.HasSuffix(message, ".") && !strings.HasSuffix(message, "?") {
		message += "."
	}
	return capitalize(message)
}

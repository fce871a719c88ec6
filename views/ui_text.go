package views

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func capital[T ~string](text T) string {
	if text == "" || text[0] >= 0x80 {
		return string(text)
	}
	return strings.ToUpper(string(text[:1])) + string(text[1:])
}

// Count is a number with its noun.
func Count(n int, singular string) string { return grouped(n) + " " + noun(n, singular) }

func noun(n int, singular string) string {
	if n == 1 {
		return singular
	}
	return singular + "s"
}

func grouped(n int) string {
	if n < 1000 {
		return itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

var (
	itoa     = strconv.Itoa
	boolText = strconv.FormatBool
)

// either chooses inside an attribute or a call, where markup has no room for an if.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func duration(d time.Duration) string {
	switch s := int(d.Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 1))
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", s/60, s%60)
	case d < 24*time.Hour:
		return fmt.Sprintf("%d h %d min", s/3600, s/60%60)
	default:
		return fmt.Sprintf("%d d %d h", s/86400, s/3600%24)
	}
}

func joinSome(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

var startsWithVerb = regexp.MustCompile(`^(?:is|must|can't|has|needs|belongs|doesn't|forms|makes|nests) `)

// sentence makes one of a message that was written to follow its path.
func sentence(message string) string {
	if startsWithVerb.MatchString(message) {
		message = "this " + message
	}
	if !strings.HasSuffix(message, ".") && !strings.HasSuffix(message, "?") {
		message += "."
	}
	return capital(message)
}

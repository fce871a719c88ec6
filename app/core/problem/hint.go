package problem

import (
	"fmt"
	"slices"
	"strings"
)

// Hint ends a message about a name that isn't known. It prints as the nearest
// known name or, failing that, as the names to choose from. The search happens
// on printing, so a hint that is never shown costs nothing.
type Hint struct {
	Name  string
	Known []string
}

// synonyms maps words that people often use to the names that they mean, which no edit distance would find.
var synonyms = map[string]string{
	"=": "eq", "==": "eq", "equals": "eq", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte",
	"refuse": "reject", "deny": "reject", "retries": "retry", "int": "number", "integer": "number", "list": "array",
}

// Suggest returns the hint for name.
func Suggest(name string, known []string) Hint { return Hint{Name: name, Known: known} }

// FullStop returns the "." that a message needs before another sentence follows.
// It returns "" if the message has an end already, as one with a hint's question has.
func FullStop(message string) string {
	if strings.HasSuffix(message, "?") || strings.HasSuffix(message, ".") {
		return ""
	}
	return "."
}

func (h Hint) String() string {
	if nearest, ok := h.Nearest(); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	// Something that is still being written may have no name yet.
	known := slices.DeleteFunc(slices.Clone(h.Known), func(name string) bool { return name == "" })
	switch len(known) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("; the only one is %q", known[0])
	default:
		return "; choose from " + Names(known)
	}
}

// Nearest returns the known name that Name is most likely a synonym, a misspelling or a part of.
func (h Hint) Nearest() (string, bool) {
	const maxLength, minPartLength = 64, 4
	name := normalize(h.Name)
	if meant, ok := synonyms[name]; ok && slices.Contains(h.Known, meant) {
		return meant, true
	}
	if len(name) > maxLength {
		return "", false
	}
	if nearest := closestSpelling(name, h.Known); nearest != "" {
		return nearest, true
	}
	if len(name) < minPartLength {
		return "", false
	}
	spelledOut := strings.Replace(name, "max", "maximum", 1)
	for _, known := range h.Known {
		if other := normalize(known); strings.Contains(other, name) || strings.HasPrefix(other, spelledOut) {
			return known, true
		}
	}
	return "", false
}

// closestSpelling returns the candidate that takes the fewest edits to reach from a normalized name.
// It returns "" if each takes more than about one edit for every four letters.
func closestSpelling(name string, candidates []string) string {
	closest := ""
	limit := 1 + len(name)/4
	for _, candidate := range candidates {
		other := normalize(candidate)
		if max(len(other)-len(name), len(name)-len(other)) > limit {
			continue
		}
		if d := distance(name, other); d <= limit && d < max(len(name), len(other)) {
			closest = candidate
			limit = d - 1
		}
	}
	return closest
}

// Names lists the first few names for a message.
func Names(names []string) string {
	const shown = 20
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

var separators = strings.NewReplacer("_", "", "-", "")

// normalize drops the differences of case and separators, so that timeout_seconds equals timeoutSeconds.
func normalize(name string) string { return separators.Replace(strings.ToLower(name)) }

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b string) int {
	// These are the last three rows of the table of distances between the prefixes of a and b.
	older := make([]int, len(b)+1)
	previous := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			row[j] = min(previous[j]+1, row[j-1]+1, previous[j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

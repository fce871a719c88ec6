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

// synonyms are slips of the mind, which no edit distance finds.
var synonyms = map[string]string{
	"=": "eq", "==": "eq", "equals": "eq", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte",
	"refuse": "reject", "deny": "reject", "retries": "retry", "int": "number", "integer": "number", "list": "array",
}

// Suggest returns the hint for name.
func Suggest(name string, known []string) Hint { return Hint{Name: name, Known: known} }

// FullStop is what ends a message before another sentence follows. It is empty if the message
// has an end already, as one with a hint's question has.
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

// Nearest finds the known name that a slip of the hand would turn into Name.
func (h Hint) Nearest() (string, bool) {
	name := fold(h.Name)
	if meant, ok := synonyms[name]; ok && slices.Contains(h.Known, meant) {
		return meant, true
	}
	if len(name) > 64 {
		return "", false
	}
	nearest, limit := "", 1+len(name)/4
	for _, known := range h.Known {
		other := fold(known)
		if max(len(other)-len(name), len(name)-len(other)) > limit {
			continue
		}
		if d := distance(name, other); d <= limit && d < max(len(name), len(other)) {
			nearest, limit = known, d-1
		}
	}
	if nearest != "" || len(name) < 4 {
		return nearest, nearest != ""
	}
	for _, known := range h.Known {
		if strings.Contains(fold(known), name) || strings.HasPrefix(fold(known), strings.Replace(name, "max", "maximum", 1)) {
			return known, true
		}
	}
	return "", false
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

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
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

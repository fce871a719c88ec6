package template

import (
	"regexp"
	"slices"
	"strings"
)

// span is a key in the source, with its dot or its brackets.
type span struct{ from, to int }

var (
	plainKey = regexp.MustCompile(keyPattern.String() + `$`)
	quoting  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
)

// Key writes one step of a path: after a dot if it can stand there, and otherwise in brackets.
func Key(key string) string {
	if plainKey.MatchString(key) {
		return "." + key
	}
	return `["` + quoting.Replace(key) + `"]`
}

// Rename gives the last key of a path a new name wherever a text reads it, and leaves the
// rest as it was written. A text that can't be parsed is renamed as far as it can be read.
func Rename(source string, condition bool, path []string, to string) string {
	p := &parser{source: source, inCondition: condition}
	if condition {
		p.expression()
	} else {
		p.statements()
	}
	var found []span
	for i, read := range p.paths {
		if len(read) >= len(path) && slices.Equal(read[:len(path)], path) {
			found = append(found, p.spans[i][len(path)-2])
		}
	}
	slices.SortFunc(found, func(a, b span) int { return b.from - a.from })
	for _, s := range slices.Compact(found) {
		source = source[:s.from] + Key(to) + source[s.to:]
	}
	return source
}

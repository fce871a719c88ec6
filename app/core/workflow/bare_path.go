package workflow

import (
	"regexp"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// barePath matches a placeholder that has lost its braces: a path, and perhaps an operator or a filter after it.
var barePath = regexp.MustCompile(
	`^(?:(?:inputs?|steps|tasks|vars|trigger|state|run|env)(?:\.[\w-]+|\[[^\]]+\])+|now)(?:\s*\|[^{}]+| [-+*/~] [^{}]+)?$`)

// warnOfBarePaths looks through a value for texts that were probably meant as placeholders. The warning starts
// with effect, which says what becomes of such a text.
func (c *compiler) warnOfBarePaths(v any, at problem.Path, effect string) {
	switch v := v.(type) {
	case string:
		if text := strings.TrimSpace(v); barePath.MatchString(text) {
			c.Warnf(at, `%s; did you mean "{{ %s }}"?`, effect, value.Shorten(text, 200))
		}
	case []any:
		for i, item := range v {
			c.warnOfBarePaths(item, at.Index(i), effect)
		}
	case *value.Object:
		for key, member := range v.All() {
			c.warnOfBarePaths(member, at.Key(key), effect)
		}
	}
}

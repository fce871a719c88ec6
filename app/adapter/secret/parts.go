package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// assignment matches a line of a settings file, such as PASSWORD="…".
var assignment = regexp.MustCompile(`^(?:export )?[A-Za-z_][\w.-]*\s*=\s*["']?([^="'].*?)["']?$`)

// partsOf lists the parts of a secret that may appear without the rest: each line and the value that it sets,
// the password of an address, each text of a JSON file, and the secret without the spaces around it.
func partsOf(secret string) []string {
	var parts []string
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		parts = append(parts, line)
		if match := assignment.FindStringSubmatch(line); match != nil {
			parts = append(parts, match[1])
		}
	}
	if address, err := url.Parse(secret); err == nil {
		password, _ := address.User.Password()
		parts = append(parts, password)
	}
	if parsed, err := value.Parse([]byte(secret)); err == nil {
		parts = append(parts, textsIn(parsed)...)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == secret || len(part) < MinLengthInsideWords })
	// A header's value is trimmed when it is sent, so this part counts however short it is.
	if trimmed := strings.TrimSpace(secret); trimmed != secret {
		parts = append(parts, trimmed)
	}
	return parts
}

// textsIn returns every scalar in a value, as text.
func textsIn(v any) []string {
	var texts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	case *value.Object:
		for _, member := range v.All() {
			texts = append(texts, textsIn(member)...)
		}
	default:
		texts = []string{value.Text(v)}
	}
	return texts
}

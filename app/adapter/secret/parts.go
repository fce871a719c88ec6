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

// partsOf lists what may turn up without the rest of a secret: the text that a header holds once it is
// trimmed, each line of a key and the value that it sets, the password of an address, and each long text of a JSON file.
func partsOf(secret string) (parts []string) {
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
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == secret || len(part) < MinInsideWords })
	if trimmed := strings.TrimSpace(secret); trimmed != secret {
		parts = append(parts, trimmed)
	}
	return parts
}

func textsIn(v any) (texts []string) {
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

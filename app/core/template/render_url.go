package template

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// maxURL bounds an address up to its last placeholder in the path.
const maxURL = 16 << 10

var (
	// beforePath matches an address that has not yet got past its host.
	beforePath = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z\d+.-]*:(?:/?|//[^/?#]*)$`)
	// wholeHost matches an address that ends in a complete host.
	wholeHost = regexp.MustCompile(`//[^/?#]*[^/?#.:@-]$`)
)

// InHost reports whether the first placeholder stands where only a part of the host could go.
func (t *Template) InHost() bool {
	prefix := t.Prefix()
	next := slices.IndexFunc(t.body, func(s statement) bool { return !is[text](s) })
	if next < 0 || !is[placeholder](t.body[next]) {
		return false
	}
	return beforePath.MatchString(prefix) && !wholeHost.MatchString(prefix)
}

// URL renders the template as an address. A placeholder at the very start is
// taken as it is. A later one is percent-encoded, and may add path segments but
// can't change the host, climb out of the path or add a parameter.
func (t *Template) URL(s *Scope) (string, error) {
	var b urlBuilder
	if err := s.render(t, &b); err != nil {
		return "", err
	}
	return b.String(), b.checkSegments()
}

// urlBuilder is the output that renders an address.
type urlBuilder struct {
	strings.Builder
	// begun is set once anything has been written, even an empty value.
	begun bool
	// pastPath is set in the query and the fragment.
	pastPath bool
	fills    []pathFill
}

// pathFill is a part of the path that a placeholder wrote.
type pathFill struct {
	source, text string
	start, end   int
}

func (b *urlBuilder) literal(text string) {
	b.WriteString(text)
	b.begun = true
	b.pastPath = b.pastPath || strings.ContainsAny(text, "?#")
}

func (b *urlBuilder) fill(source string, v any) error {
	text := value.Text(plain(v))
	safe := Percent(text)
	if is[encoded](v) {
		safe = text
	} else if !b.pastPath {
		safe = strings.ReplaceAll(safe, "%2F", "/")
	}
	switch {
	case !b.begun:
		b.literal(text)
		return nil
	case b.pastPath:
		b.literal(safe)
		return nil
	}
	if b.Len() > maxURL {
		return fmt.Errorf("the address is longer than the limit of %d KiB", maxURL>>10)
	}
	if beforePath.MatchString(b.String()) {
		if !wholeHost.MatchString(b.String()) || text != "" && text[0] != '/' {
			const message = "%s is %s, which would change the address's host; put a / before the placeholder"
			return fmt.Errorf(message, source, value.Describe(text))
		}
		if text == "" {
			return nil
		}
	}
	start := b.Len()
	b.literal(safe)
	b.fills = append(b.fills, pathFill{source: source, text: text, start: start, end: b.Len()})
	return nil
}

// checkSegments refuses a path in which a placeholder has made a segment empty, "." or "..".
// It looks at the finished path, because a segment can be made of several parts.
func (b *urlBuilder) checkSegments() error {
	path := b.String()
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	for _, f := range b.fills {
		start := strings.LastIndexByte(path[:f.start], '/') + 1
		end := len(path)
		if next := strings.IndexByte(path[f.end:], '/'); next >= 0 {
			end = f.end + next
		}
		for segment := range strings.SplitSeq(path[start:end], "/") {
			switch segment {
			case "":
				const message = "%s is %s, which would leave a segment of the address's path empty"
				return fmt.Errorf(message, f.source, value.Describe(f.text))
			case ".", "..":
				return fmt.Errorf("%s is %s, which would climb out of the address's path", f.source, value.Describe(f.text))
			}
		}
	}
	return nil
}

// Percent encodes text so that it is plain data in any part of an address or form.
func Percent(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

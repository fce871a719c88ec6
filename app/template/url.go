package template

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"millrace/app/value"
)

var (
	// beforePath matches an address that has not yet got past its host.
	beforePath = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z\d+.-]*:(?:/?|//[^/?#]*)$`)
	wholeHost  = regexp.MustCompile(`//[^/?#]*[^/?#.:@-]$`)
)

// InHost reports whether the first placeholder stands where only a part of the host could go.
func (t *Template) InHost() bool {
	prefix := t.Prefix()
	return !t.IsLiteral() && beforePath.MatchString(prefix) && !wholeHost.MatchString(prefix)
}

// URL renders the template as an address. A placeholder at the very start is
// taken as it is. A later one is percent-encoded, and may add path segments but
// can't change the host, climb out of the path or add a parameter.
func (t *Template) URL(s *Scope) (string, error) {
	var b urlBuilder
	for i, p := range t.parts {
		text := p.text
		if p.expr != nil {
			v, err := s.resolve(p.expr)
			if err != nil {
				return "", err
			}
			text = value.Text(v)
		}
		if p.expr == nil || i == 0 {
			b.write(text)
		} else if err := b.fill(p.source, text); err != nil {
			return "", err
		}
	}
	return b.String(), b.checkSegments()
}

type urlBuilder struct {
	strings.Builder
	pastPath bool
	fills    []fill
}

// fill is a stretch of the path that a placeholder wrote.
type fill struct {
	source, text string
	start, end   int
}

func (b *urlBuilder) write(text string) {
	b.WriteString(text)
	b.pastPath = b.pastPath || strings.ContainsAny(text, "?#")
}

func (b *urlBuilder) fill(source, text string) error {
	if b.pastPath {
		b.write(Percent(text))
		return nil
	}
	if beforePath.MatchString(b.String()) {
		if !wholeHost.MatchString(b.String()) || text != "" && text[0] != '/' {
			return fmt.Errorf("%s is %s, which would change the address's host; put a / before the placeholder", source, value.Describe(text))
		}
		if text == "" {
			return nil
		}
	}
	start := b.Len()
	b.write(strings.ReplaceAll(Percent(text), "%2F", "/"))
	b.fills = append(b.fills, fill{source, text, start, b.Len()})
	return nil
}

// checkSegments looks at the finished path, because a segment can be made of several parts.
func (b *urlBuilder) checkSegments() error {
	path := b.String()
	if end := strings.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	for _, f := range b.fills {
		start, end := strings.LastIndexByte(path[:f.start], '/')+1, len(path)
		if next := strings.IndexByte(path[f.end:], '/'); next >= 0 {
			end = f.end + next
		}
		for segment := range strings.SplitSeq(path[start:end], "/") {
			switch segment {
			case "":
				return fmt.Errorf("%s is %s, which would leave a segment of the address's path empty", f.source, value.Describe(f.text))
			case ".", "..":
				return fmt.Errorf("%s is %s, which would climb out of the address's path", f.source, value.Describe(f.text))
			}
		}
	}
	return nil
}

// Percent encodes text so that it is plain data in any part of an address or form.
func Percent(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

package template

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/value"
)

var meantAsJSON = regexp.MustCompile(`^\s*(?:\{\s*["']|\[\s*["{])`)

// ParseJSON reads a JSON list or object that was written as one text with
// placeholders in it, between quotes or bare. It returns the tree that Compile
// takes, or the text itself if that is not JSON. Text that sets out to be JSON
// and fails is an error, since filling it in would let a value rewrite it.
func ParseJSON(source string) (any, error) {
	t, err := Parse(source)
	if err != nil || t.IsLiteral() {
		return source, err
	}
	v, err := value.Parse([]byte(t.quotePlaceholders()))
	switch v.(type) {
	case []any, *value.Object:
		return v, nil
	}
	if err != nil && meantAsJSON.MatchString(t.Prefix()) {
		return source, fmt.Errorf("this text starts as JSON but isn't: %w. Correct it, or write it as an object", err)
	}
	return source, nil
}

// quotePlaceholders rewrites the template so that each placeholder's source is inside a JSON string.
func (t *Template) quotePlaceholders() string {
	var out strings.Builder
	inString := false
	for _, p := range t.parts {
		quoted := string(value.Encode(p.source))
		switch {
		case p.expr != nil && inString:
			out.WriteString(quoted[1 : len(quoted)-1])
		case p.expr != nil:
			out.WriteString(quoted)
		case p.text != p.source && inString: // A raw block must still be one when its string is compiled.
			out.WriteString("{% raw %}" + p.text + "{% endraw %}")
		default:
			out.WriteString(p.text)
			inString = endsInString(p.text, inString)
		}
	}
	return out.String()
}

func endsInString(text string, inString bool) bool {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	return inString
}

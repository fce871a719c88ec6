package template

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"millrace/app/core/value"
)

// A marker holds a value's place while the text around it is parsed. Only the
// author's text is parsed, so no value can forge one.
const markerStart, markerEnd = "\uE000", "\uE001"

var (
	marker      = regexp.MustCompile(markerStart + `\d+` + markerEnd)
	meantAsJSON = regexp.MustCompile(`^\s*(?:\{\s*["']|\[\s*["{])`)
)

// JSON renders a JSON list or object that was written as one text. Placeholders
// may stand between quotes or bare. If the text is no such thing, isJSON is false.
// Text that sets out to be JSON and fails is an error, since filling it in would let a value rewrite it.
func (t *Template) JSON(s *Scope) (v any, isJSON bool, err error) {
	prefix := strings.TrimSpace(t.Prefix())
	if t.IsLiteral() || t.IsWhole() || prefix != "" && !startsWithBracket(prefix) {
		return nil, false, nil
	}
	defer func(size int) { s.size = size }(s.size) // It may be rendered again, as text.
	var out jsonOutput
	if err := s.render(t, &out); err != nil {
		return nil, false, err
	}
	tree, err := out.parse()
	if err != nil {
		return nil, false, err
	}
	if tree == nil {
		return nil, false, nil
	}
	v = out.fillIn(s, tree)
	return v, true, s.err
}

func startsWithBracket(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// Body renders a template that is exactly one placeholder. Unlike Value, it undoes a final dump,
// because a body is encoded when it is sent.
func (t *Template) Body(s *Scope) (any, error) {
	var out jsonOutput
	if err := s.render(t, &out); err != nil {
		return nil, err
	}
	return out.values[0], nil
}

// CheckJSON returns, without any data, the error that JSON would. It finds none in a template with tags.
func (t *Template) CheckJSON() error {
	out := t.withoutData()
	if out == nil || t.IsLiteral() {
		return nil
	}
	_, err := out.parse()
	return err
}

// withoutData renders the template with null for each placeholder. It returns nil for a template with tags.
func (t *Template) withoutData() *jsonOutput {
	var out jsonOutput
	for _, s := range t.body {
		switch s := s.(type) {
		case text:
			out.literal(string(s))
		case placeholder:
			_ = out.fill("", nil)
		default:
			return nil
		}
	}
	return &out
}

// jsonOutput collects the author's text with a marker for each value, and the values beside it.
type jsonOutput struct {
	strings.Builder
	// inString is set between quotes, and escaping just after a backslash.
	inString, escaping bool
	// written is the start of the author's text, without the markers.
	written strings.Builder
	values  []any
}

func (o *jsonOutput) literal(text string) {
	o.WriteString(text)
	if o.written.Len() < 100 {
		o.written.WriteString(text)
	}
	for i := range len(text) {
		if text[i] == '"' && !o.escaping {
			o.inString = !o.inString
		}
		o.escaping = text[i] == '\\' && !o.escaping
	}
}

func (o *jsonOutput) fill(_ string, v any) error {
	mark := markerStart + strconv.Itoa(len(o.values)) + markerEnd
	if !o.inString {
		mark = `"` + mark + `"`
		if text, ok := v.(dumped); ok {
			decoded, err := value.JSON(text).Value()
			if err != nil {
				return err
			}
			v = decoded
		}
	}
	o.WriteString(mark)
	o.values = append(o.values, plain(v))
	return nil
}

// parse returns the list or object that the text spells, with its markers still in it.
// For any other text it returns nil, and an error too if the text was meant as JSON.
func (o *jsonOutput) parse() (any, error) {
	tree, err := value.Parse([]byte(o.String()))
	if is[[]any](tree) || is[*value.Object](tree) {
		return tree, nil
	}
	if err != nil && meantAsJSON.MatchString(o.written.String()) && startsWithBracket(strings.TrimSpace(o.String())) {
		return nil, fmt.Errorf("this text starts as JSON but isn't: %w. Correct it, or write it as an object", err)
	}
	return nil, nil
}

// fillIn replaces the markers in a parsed tree by their values.
func (o *jsonOutput) fillIn(s *Scope, tree any) any {
	switch tree := tree.(type) {
	case string:
		if tree != "" && marker.FindString(tree) == tree {
			return o.valueAt(tree)
		}
		return marker.ReplaceAllStringFunc(tree, func(mark string) string { return value.Text(o.valueAt(mark)) })
	case []any:
		for i, item := range tree {
			tree[i] = o.fillIn(s, item)
		}
	case *value.Object:
		filled := value.NewObject()
		for key, member := range tree.All() {
			filledKey := value.Text(o.fillIn(s, key))
			if err := setOnce(filled, filledKey, o.fillIn(s, member)); err != nil {
				s.fail(err)
			}
		}
		return filled
	}
	return tree
}

func (o *jsonOutput) valueAt(mark string) any {
	v, _ := value.Child(o.values, strings.Trim(mark, markerStart+markerEnd))
	return v
}

func setOnce(o *value.Object, key string, v any) error {
	if o.Has(key) {
		return fmt.Errorf("a placeholder makes the key %q appear twice in one object", value.Shorten(key, 80))
	}
	o.Set(key, v)
	return nil
}

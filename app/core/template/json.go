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
	if start := strings.TrimSpace(t.Prefix()); t.IsLiteral() || t.IsWhole() || start != "" && start[0] != '{' && start[0] != '[' {
		return nil, false, nil
	}
	defer func(size int) { s.size = size }(s.size) // It may be rendered again, as text.
	var out jsonOutput
	if err := s.render(t, &out); err != nil {
		return nil, false, err
	}
	tree, err := out.parse()
	if tree == nil {
		return nil, false, err
	}
	v = out.fillIn(s, tree)
	return v, true, s.err
}

// Body is Value, except that what dump gives is the value again: a body is encoded when it is sent.
func (t *Template) Body(s *Scope) (any, error) {
	var out jsonOutput
	if err := s.render(t, &out); err != nil {
		return nil, err
	}
	return out.values[0], nil
}

// CheckJSON finds, without data, the error that JSON would. It can't for a template with tags.
func (t *Template) CheckJSON() error {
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
	if t.IsLiteral() {
		return nil
	}
	_, err := out.parse()
	return err
}

type jsonOutput struct {
	strings.Builder
	inString, escaping bool
	// written is the author's text alone.
	written strings.Builder
	values  []any
}

func (o *jsonOutput) literal(text string) {
	o.WriteString(text)
	if o.written.Len() < 100 {
		o.written.WriteString(text)
	}
	for i := range len(text) {
		o.inString = o.inString != (text[i] == '"' && !o.escaping)
		o.escaping = text[i] == '\\' && !o.escaping
	}
}

func (o *jsonOutput) fill(_ string, v any) (err error) {
	mark := markerStart + strconv.Itoa(len(o.values)) + markerEnd
	if !o.inString {
		mark = `"` + mark + `"`
		if text, ok := v.(dumped); ok {
			v, err = value.JSON(text).Value()
		}
	}
	o.WriteString(mark)
	o.values = append(o.values, plain(v))
	return err
}

func (o *jsonOutput) parse() (any, error) {
	tree, err := value.Parse([]byte(o.String()))
	switch {
	case is[[]any](tree) || is[*value.Object](tree):
		return tree, nil
	case err != nil && meantAsJSON.MatchString(o.written.String()) && strings.ContainsAny(strings.TrimSpace(o.String())[:1], "{["):
		return nil, fmt.Errorf("this text starts as JSON but isn't: %w. Correct it, or write it as an object", err)
	default:
		return nil, nil
	}
}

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
			s.fail(setOnce(filled, value.Text(o.fillIn(s, key)), o.fillIn(s, member)))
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

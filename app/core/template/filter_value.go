package template

import (
	"bytes"
	"encoding/json"
	"strings"

	"millrace/app/core/value"
)

var valueFilters = map[string]function{
	"default":  {params: "value! falsy", apply: orDefault},
	"dump":     {params: "spaces", apply: dump},
	"fromjson": {apply: fromJSON},
	"length":   {apply: length},
	"string":   ofText(func(text string) string { return text }),
	"safe":     {apply: func(c *invocation) any { return markup(c.subjectText()) }},
}

// orDefault replaces an undefined value and, when asked, one that is false.
func orDefault(c *invocation) any {
	if _, missing := c.subject.(undefined); missing || c.flag(1) && !c.truthy(c.subject) {
		return c.arg(0)
	}
	return c.subject
}

func dump(c *invocation) any {
	v := c.data(c.subject)
	if _, missing := c.subject.(undefined); missing {
		return nil
	}
	if _, ok := c.measure(v); !ok {
		return nil
	}
	compact := []byte(value.Encode(v))
	indent, isText := c.data(c.arg(0)).(string)
	if !isText {
		indent = strings.Repeat(" ", min(max(c.intOr(0, 0), 0), 10))
	}
	indent = indent[:min(len(indent), 10)]
	if indent == "" {
		return dumped(compact)
	}
	if !c.afford(len(compact) + indentation(v, 1)*len(indent)) {
		return nil
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, compact, "", indent) // What Encode wrote is valid.
	return dumped(indented.String())
}

// indentation counts the indents that laying v out takes.
func indentation(v any, depth int) int {
	total := 0
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			total += depth + indentation(item, depth+1)
		}
	case *value.Object:
		for _, member := range v.All() {
			total += depth + indentation(member, depth+1)
		}
	default:
		return 0
	}
	return total + depth
}

func fromJSON(c *invocation) any {
	text := c.subjectText()
	if c.data(c.subject) == nil {
		return nil
	}
	v, err := value.Parse([]byte(text))
	if err != nil {
		c.failf("%s is not JSON: %w", value.Describe(text), err)
	}
	return v
}

func length(c *invocation) any {
	v := c.data(c.subject)
	n, ok := c.length(v)
	if !ok && v != nil && v != false {
		c.failf("%s has no length", c.describe(v))
	}
	return value.Int(n)
}

func (s *Scope) length(v any) (int, bool) {
	switch v := v.(type) {
	case string:
		s.afford(len(v))
		return utf16Len(v), true
	case []any:
		return len(v), true
	case *value.Object:
		return v.Len(), true
	default:
		return 0, false
	}
}

package template

import (
	"math"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// textMethods and otherMethods have those of JavaScript's methods that don't change their subject.
var textMethods = map[string]function{
	"toUpperCase": ofText(upper),
	"toLowerCase": ofText(lower),
	"trim":        ofText(trim),
	"trimStart":   ofText(func(text string) string { return strings.TrimLeftFunc(text, isSpace) }),
	"trimEnd":     ofText(func(text string) string { return strings.TrimRightFunc(text, isSpace) }),
	"toString":    ofText(func(text string) string { return text }),
	"startsWith":  {params: "text! from", apply: startsWith},
	"endsWith":    {params: "text!", apply: endsWith},
	"split":       {params: "separator limit", apply: split},
	"replace":     {params: "old! new!", apply: func(c *invocation) any { return c.replace(1, true) }},
	"replaceAll":  {params: "old! new!", apply: func(c *invocation) any { return c.replace(-1, true) }},
	"repeat":      {params: "times!", apply: repeatText},
	"padStart":    {params: "length! with", apply: padStart},
	"padEnd":      {params: "length! with", apply: padEnd},
	"charAt":      {params: "index", apply: charAt},
	"substring":   {params: "start end", apply: substring},
	"substr":      {params: "start length", apply: substr},
	"match":       {params: "pattern!", apply: match},
	"test":        {params: "text!", apply: testPattern},
}

var otherMethods = map[string]function{
	"includes":    {params: "value!", apply: func(c *invocation) any { return c.contains(c.subject, c.arg(0)) }},
	"indexOf":     {params: "value! from", apply: indexOf},
	"lastIndexOf": {params: "value!", apply: lastIndexOf},
	"slice":       {params: "start end", apply: slice},
	"at":          {params: "index!", apply: at},
	"concat":      {params: "others...", apply: concat},
	"join":        {params: "separator", apply: func(c *invocation) any { return c.join(c.textOr(0, ","), "") }},
	"toFixed":     {params: "digits", apply: toFixed},
	"next":        {apply: cycleNext},
	"reset":       {apply: cycleReset},
}

func startsWith(c *invocation) any { return strings.HasPrefix(c.textFrom(1), c.text(c.arg(0))) }
func endsWith(c *invocation) any   { return strings.HasSuffix(c.subjectText(), c.text(c.arg(0))) }
func repeatText(c *invocation) any { return c.repeat(c.subjectText(), c.intOr(0, 0)) }
func padStart(c *invocation) any   { return c.padding() + c.subjectText() }
func padEnd(c *invocation) any     { return c.subjectText() + c.padding() }
func charAt(c *invocation) any     { return c.between(c.intOr(0, 0), c.intOr(0, 0)+1) }

// textFrom returns the subject's text from the index that an argument gives.
func (c *invocation) textFrom(i int) string {
	text := c.subjectText()
	return text[byteOffset(text, c.intOr(i, 0)):]
}

// between returns the subject's text between two indexes, which count UTF-16 code units.
func (c *invocation) between(start, end int) string {
	text := c.subjectText()
	return text[byteOffset(text, start):byteOffset(text, max(start, end))]
}

func (c *invocation) padding() string {
	with := c.textOr(1, " ")
	missing := c.intOr(0, 0) - utf16Len(c.subjectText())
	if with == "" {
		return ""
	}
	padding := c.repeat(with, missing/utf16Len(with)+1)
	return padding[:byteOffset(padding, missing)]
}

func split(c *invocation) any {
	text := c.subjectText()
	separator, isPattern := c.arg(0).(pattern)
	var parts []any
	switch {
	case isPattern:
		parts = c.splitAt(separator, text)
	case !c.given(0):
		parts = []any{text}
	case c.spend(2 * strings.Count(text, c.text(c.arg(0)))):
		parts = value.List(strings.Split(text, c.text(c.arg(0))))
	}
	limit := max(c.intOr(1, len(parts)), 0)
	return slices.Clip(parts[:min(len(parts), limit)])
}

func substring(c *invocation) any {
	start, end := c.intOr(0, 0), c.intOr(1, math.MaxInt32)
	return c.between(min(start, end), max(start, end))
}

func substr(c *invocation) any {
	start := fromEitherEnd(c.intOr(0, 0), utf16Len(c.subjectText()))
	return c.between(start, start+c.intOr(1, math.MaxInt32))
}

// fromEitherEnd counts a negative index from the end, and keeps any within the length.
func fromEitherEnd(index, length int) int {
	if index < 0 {
		index += length
	}
	return min(max(index, 0), length)
}

func slice(c *invocation) any {
	items, isList := c.subject.([]any)
	n := len(items)
	if !isList {
		n = utf16Len(c.subjectText())
	}
	start, end := fromEitherEnd(c.intOr(0, 0), n), fromEitherEnd(c.intOr(1, n), n)
	if !isList {
		return c.between(start, end)
	}
	return slices.Clip(items[start:max(start, end)])
}

func at(c *invocation) any {
	items, index := c.items(), c.intOr(0, 0)
	if index >= len(items) || index < -len(items) {
		return undefined{what: "there is no element at " + string(value.Int(index))}
	}
	return items[fromEitherEnd(index, len(items))]
}

func indexOf(c *invocation) any {
	if items, ok := c.subject.([]any); ok {
		return value.Int(slices.IndexFunc(items, func(item any) bool { return c.spend(2) && c.identical(item, c.arg(0)) }))
	}
	text, rest := c.subjectText(), c.textFrom(1)
	if found := strings.Index(rest, c.text(c.arg(0))); found >= 0 && c.err == nil {
		return value.Int(utf16Len(text[:len(text)-len(rest)+found]))
	}
	return value.Int(-1)
}

func lastIndexOf(c *invocation) any {
	if items, ok := c.subject.([]any); ok {
		for i, item := range slices.Backward(items) {
			if c.spend(2) && c.identical(item, c.arg(0)) {
				return value.Int(i)
			}
		}
		return value.Int(-1)
	}
	text := c.subjectText()
	if found := strings.LastIndex(text, c.text(c.arg(0))); found >= 0 {
		return value.Int(utf16Len(text[:found]))
	}
	return value.Int(-1)
}

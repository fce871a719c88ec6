package template

import (
	"math"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// The methods are JavaScript's, as far as they change nothing.
var textMethods = map[string]function{
	"toUpperCase": ofText(upper),
	"toLowerCase": ofText(lower),
	"trim":        ofText(trim),
	"trimStart":   ofText(func(text string) string { return strings.TrimLeftFunc(text, isSpace) }),
	"trimEnd":     ofText(func(text string) string { return strings.TrimRightFunc(text, isSpace) }),
	"toString":    ofText(func(text string) string { return text }),
	"startsWith":  {"text! from", func(c *invocation) any { return strings.HasPrefix(c.from(1), c.text(c.arg(0))) }},
	"endsWith":    {"text!", func(c *invocation) any { return strings.HasSuffix(c.self(), c.text(c.arg(0))) }},
	"split":       {"separator limit", split},
	"replace":     {"old! new!", func(c *invocation) any { return c.replace(1, true) }},
	"replaceAll":  {"old! new!", func(c *invocation) any { return c.replace(-1, true) }},
	"repeat":      {"times!", func(c *invocation) any { return c.repeat(c.self(), c.intOr(0, 0)) }},
	"padStart":    {"length! with", func(c *invocation) any { return c.padding() + c.self() }},
	"padEnd":      {"length! with", func(c *invocation) any { return c.self() + c.padding() }},
	"charAt":      {"index", func(c *invocation) any { return c.between(c.intOr(0, 0), c.intOr(0, 0)+1) }},
	"substring":   {"start end", substring},
	"substr":      {"start length", substr},
	"match":       {"pattern!", match},
	"test":        {"text!", testPattern},
}

var otherMethods = map[string]function{
	"includes":    {"value!", func(c *invocation) any { return c.holds(c.subject, c.arg(0)) }},
	"indexOf":     {"value! from", indexOf},
	"lastIndexOf": {"value!", lastIndexOf},
	"slice":       {"start end", slice},
	"at":          {"index!", at},
	"concat":      {"others...", concat},
	"join":        {"separator", func(c *invocation) any { return c.join(c.textOr(0, ","), "") }},
	"toFixed":     {"digits", toFixed},
	"next":        {"", cycleNext},
	"reset":       {"", cycleReset},
}

func (c *invocation) from(i int) string {
	text := c.self()
	return text[offset(text, c.intOr(i, 0)):]
}

func (c *invocation) between(start, end int) string {
	text := c.self()
	return text[offset(text, start):offset(text, max(start, end))]
}

func (c *invocation) padding() string {
	with, missing := c.textOr(1, " "), c.intOr(0, 0)-units(c.self())
	if with == "" {
		return ""
	}
	padding := c.repeat(with, missing/units(with)+1)
	return padding[:offset(padding, missing)]
}

func split(c *invocation) any {
	text, parts := c.self(), []any(nil)
	switch separator, isPattern := c.arg(0).(pattern); {
	case isPattern:
		parts = c.splitAt(separator, text)
	case !c.given(0):
		parts = []any{text}
	case c.spend(2 * strings.Count(text, c.text(c.arg(0)))):
		parts = value.List(strings.Split(text, c.text(c.arg(0))))
	}
	return slices.Clip(parts[:min(len(parts), max(c.intOr(1, len(parts)), 0))])
}

func substring(c *invocation) any {
	start, end := c.intOr(0, 0), c.intOr(1, math.MaxInt32)
	return c.between(min(start, end), max(start, end))
}

func substr(c *invocation) any {
	start := fromEitherEnd(c.intOr(0, 0), units(c.self()))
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
		n = units(c.self())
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
	text, rest := c.self(), c.from(1)
	if found := strings.Index(rest, c.text(c.arg(0))); found >= 0 && c.err == nil {
		return value.Int(units(text[:len(text)-len(rest)+found]))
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
	text := c.self()
	if found := strings.LastIndex(text, c.text(c.arg(0))); found >= 0 {
		return value.Int(units(text[:found]))
	}
	return value.Int(-1)
}

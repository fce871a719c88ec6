package template

import "millrace/app/core/value"

var reshapeFilters = map[string]function{
	"unique":  {params: "attribute", apply: unique},
	"flatten": {params: "depth", apply: flatten},
	"min":     {params: "attribute", apply: func(c *invocation) any { return c.extreme(-1) }},
	"max":     {params: "attribute", apply: func(c *invocation) any { return c.extreme(1) }},
	"keys":    {apply: func(c *invocation) any { return value.List(c.object(c.subject).Keys()) }},
	"values":  {apply: valuesOf},
	"merge":   {params: "others...", apply: merge},
	"keyby":   {params: "attribute!", apply: keyBy},
}

// object returns v as an object, and counts the work of going through it. Null is an empty one.
func (c *invocation) object(v any) *value.Object {
	v = c.data(v)
	o, ok := v.(*value.Object)
	if !ok && v != nil {
		c.failf("expected an object, not %s", c.describe(v))
	}
	if !c.spend(2 * o.Len()) {
		return nil
	}
	return o
}

// unique keeps the first of the elements that are the same. One that lacks the attribute is like no other.
func unique(c *invocation) any {
	attribute := c.textOr(0, "")
	seen := map[string]bool{}
	kept := []any{}
	for _, item := range c.items() {
		found := c.attribute(item, attribute)
		key := c.data(found)
		if size, ok := c.measure(key); !ok || !c.spend(6+size/8) {
			return nil
		}
		if is[undefined](found) {
			kept = append(kept, item)
			continue
		}
		if fingerprint := value.Fingerprint(key); !seen[fingerprint] {
			seen[fingerprint] = true
			kept = append(kept, item)
		}
	}
	return kept
}

func flatten(c *invocation) any {
	return c.appendFlat([]any{}, c.items(), min(c.intOr(0, value.MaxDepth), value.MaxDepth))
}

func (c *invocation) appendFlat(flat, items []any, depth int) []any {
	for _, item := range items {
		if inner, isList := item.([]any); isList && depth > 0 {
			flat = c.appendFlat(flat, c.list(inner), depth-1)
		} else if c.spend(2) {
			flat = append(flat, item)
		}
	}
	return flat
}

// extreme returns the first of the least elements for the sign -1, and of the greatest for 1.
func (c *invocation) extreme(sign int) any {
	if u, missing := c.subject.(undefined); missing {
		return u
	}
	attribute := c.textOr(0, "")
	items := c.items()
	if len(items) == 0 {
		return undefined{what: "an empty list has no least or greatest element"}
	}
	best, bestKey := items[0], c.attribute(items[0], attribute)
	for _, item := range items {
		if key := c.attribute(item, attribute); c.compare(key, bestKey)*sign > 0 {
			best, bestKey = item, key
		}
	}
	return best
}

func valuesOf(c *invocation) any {
	values := []any{}
	for _, v := range c.object(c.subject).All() {
		values = append(values, v)
	}
	return values
}

func merge(c *invocation) any {
	merged := value.NewObject()
	for _, source := range append([]any{c.subject}, c.args...) {
		for key, v := range c.object(source).All() {
			if c.spend(2 + len(key)/bytesPerUnit) {
				merged.Set(key, v)
			}
		}
	}
	return merged
}

// keyBy fails for an element without the attribute, which would otherwise be lost.
func keyBy(c *invocation) any {
	attribute := c.text(c.arg(0))
	keyed := value.NewObject()
	for _, item := range c.items() {
		key := c.attribute(item, attribute)
		if u, missing := key.(undefined); missing {
			c.failf("%s. Correct the attribute, or leave such elements out with selectattr", u)
		} else if key == nil {
			c.failf("an element's %s is null; leave such elements out with selectattr", value.Shorten(attribute, 80))
		}
		if !c.spend(4) {
			return nil
		}
		keyed.Set(c.text(key), item)
	}
	return keyed
}

package template

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

var listFilters = map[string]function{
	"first":      {apply: func(c *invocation) any { return c.element(func(int) int { return 0 }) }},
	"last":       {apply: func(c *invocation) any { return c.element(func(n int) int { return n - 1 }) }},
	"random":     {apply: func(c *invocation) any { return c.element(c.randomIndex) }},
	"list":       {apply: toList},
	"join":       {params: "separator attribute", apply: joinList},
	"reverse":    {apply: reverse},
	"sort":       {params: "reverse case_sensitive attribute", apply: sortList},
	"dictsort":   {params: "case_sensitive by", apply: dictSort},
	"batch":      {params: "size! fill_with", apply: batch},
	"slice":      {params: "count! fill_with", apply: sliceInto},
	"groupby":    {params: "attribute!", apply: groupBy},
	"sum":        {params: "attribute start", apply: sum},
	"select":     {params: "test value", apply: func(c *invocation) any { return c.selectItems(true, "", 0) }},
	"reject":     {params: "test value", apply: func(c *invocation) any { return c.selectItems(false, "", 0) }},
	"selectattr": {params: "attribute! test value", apply: selectByAttribute},
	"rejectattr": {params: "attribute! test value", apply: rejectByAttribute},
	"map":        {params: "attribute! default", apply: mapList},
	"concat":     {params: "others...", apply: concat},
}

// element returns the subject's element at the index that is chosen for its length.
func (c *invocation) element(index func(length int) int) any {
	if u, missing := c.subject.(undefined); missing {
		return u
	}
	items, isList := c.subject.([]any)
	if !isList {
		items = c.items()
	}
	if len(items) == 0 {
		return undefined{what: "an empty list has no first, last or random element"}
	}
	return items[index(len(items))]
}

func toList(c *invocation) any {
	o, ok := c.data(c.subject).(*value.Object)
	if !ok {
		return append([]any{}, c.items()...)
	}
	c.spend(4 * o.Len())
	entries := []any{}
	for key, v := range o.All() {
		entries = append(entries, value.NewObject("key", key, "value", v))
	}
	return entries
}

func joinList(c *invocation) any { return c.join(c.textOr(0, ""), c.textOr(1, "")) }

func (c *invocation) join(separator, attribute string) any {
	var joined strings.Builder
	for i, item := range c.items() {
		text := c.text(c.attribute(item, attribute))
		if i > 0 {
			text = separator + text
		}
		if joined.Len()+len(text) > value.MaxBytes {
			c.fail(ErrTooLarge)
		}
		if !c.afford(len(text)) {
			return nil
		}
		joined.WriteString(text)
	}
	return joined.String()
}

func reverse(c *invocation) any {
	reversed := append([]any{}, c.items()...)
	slices.Reverse(reversed)
	if _, isText := c.data(c.subject).(string); isText {
		c.subject = reversed
		return c.join("", "")
	}
	return reversed
}

func sortList(c *invocation) any { return c.sorted(c.items(), c.textOr(2, ""), c.flag(1), c.flag(0)) }

func dictSort(c *invocation) any {
	o, ok := c.data(c.subject).(*value.Object)
	by := slices.Index([]string{"key", "value"}, c.textOr(1, "key"))
	if !ok && c.data(c.subject) != nil || by < 0 {
		c.failf(`it takes an object, and sorts by "key" or "value"`)
	}
	c.spend(2 * o.Len())
	return c.sorted(pairs(o), string(value.Int(by)), c.flag(0), false)
}

// sorted orders texts as texts, even numeric ones, and is stable in both directions.
func (c *invocation) sorted(items []any, attribute string, caseSensitive, descending bool) []any {
	type keyed struct{ key, item any }
	all := make([]keyed, len(items))
	for i, item := range items {
		key := c.attribute(item, attribute)
		if text, ok := key.(string); ok && !caseSensitive && c.afford(4*len(text)) {
			key = strings.ToLower(text)
		} else if flag, ok := key.(bool); ok {
			key, _ = coerce(flag)
		}
		all[i] = keyed{key: key, item: item}
	}
	slices.SortStableFunc(all, func(a, b keyed) int {
		if descending {
			a, b = b, a
		}
		x, xIsText := a.key.(string)
		y, yIsText := b.key.(string)
		if xIsText && yIsText && c.spend(1+min(len(x), len(y))/256) {
			return strings.Compare(x, y)
		}
		return c.compare(a.key, b.key)
	})
	sorted := make([]any, len(all))
	for i, k := range all {
		sorted[i] = k.item
	}
	return sorted
}

// count reads an argument that says how many, and counts that many units of work. It is always 1 or more.
func (c *invocation) count(i int) int {
	n := c.intOr(i, 0)
	if n < 1 {
		c.failf("the number must be 1 or more")
	}
	if !c.spend(max(n, 0)) {
		return 1
	}
	return n
}

func batch(c *invocation) any {
	size := c.count(0)
	batches := []any{}
	for chunk := range slices.Chunk(c.items(), size) {
		if c.flag(1) {
			chunk = append(chunk, slices.Repeat([]any{c.data(c.arg(1))}, size-len(chunk))...)
		}
		batches = append(batches, chunk)
	}
	return batches
}

// sliceInto implements the filter "slice", which divides a list into a number of lists of nearly equal length.
func sliceInto(c *invocation) any {
	items := c.items()
	all := make([]any, c.count(0))
	size, longer := len(items)/len(all), len(items)%len(all)
	for i := range all {
		n := size
		if i < longer {
			n++
		}
		column := append([]any{}, items[:n]...)
		items = items[n:]
		if i >= longer && c.flag(1) {
			column = append(column, c.data(c.arg(1)))
		}
		all[i] = column
	}
	return all
}

func groupBy(c *invocation) any {
	attribute := c.text(c.arg(0))
	groups := value.NewObject()
	for _, item := range c.items() {
		key := c.text(c.attribute(item, attribute))
		groups.Set(key, append(groups.List(key), item))
	}
	return groups
}

func sum(c *invocation) any {
	attribute := c.textOr(0, "")
	var total any = value.Int(0)
	for _, item := range c.items() {
		total = c.calculate("+", total, c.attribute(item, attribute))
	}
	return c.calculate("+", c.data(c.arg(1)), total)
}

func selectByAttribute(c *invocation) any { return c.selectItems(true, c.text(c.arg(0)), 1) }
func rejectByAttribute(c *invocation) any { return c.selectItems(false, c.text(c.arg(0)), 1) }

// selectItems keeps the elements for which a test gives want. The argument at testArg names the test,
// and the one after it is the test's own.
func (c *invocation) selectItems(want bool, attribute string, testArg int) any {
	name := c.textOr(testArg, "truthy")
	picked := []any{}
	test, ok := tests[cmp.Or(testSymbols[name], name)]
	if !ok {
		c.failf("there is no test %q", name)
	}
	for _, item := range c.items() {
		subject := c.attribute(item, attribute)
		if u, missing := subject.(undefined); missing {
			u.expected = true // Some elements lacking it is what the test is there to find.
			subject = u
		}
		if !c.spend(3) {
			continue
		}
		if test.apply(&invocation{Scope: c.Scope, subject: subject, args: []any{c.arg(testArg + 1)}}) == want {
			picked = append(picked, item)
		}
	}
	return picked
}

// mapList takes an attribute of each object, or applies a filter to each other element.
func mapList(c *invocation) any {
	name := c.text(c.arg(0))
	items := c.items()
	filter, isFilter := filters[name]
	// Among objects, a name such as "max" or "sha256" is an attribute, even for an element that is null.
	if isDataFilter(name) && slices.ContainsFunc(items, is[*value.Object]) {
		isFilter = false
	}
	mapped := []any{}
	for _, item := range items {
		if isFilter && !is[*value.Object](item) && c.spend(3) {
			result := filter.apply(&invocation{Scope: c.Scope, subject: item, args: c.args[1:]})
			mapped = append(mapped, c.data(result))
			continue
		}
		v := c.attribute(item, name)
		if _, missing := v.(undefined); missing && len(c.args) > 1 {
			v = c.args[1]
		}
		mapped = append(mapped, c.data(v))
	}
	return mapped
}

func isDataFilter(name string) bool {
	return reshapeFilters[name].apply != nil || formatFilters[name].apply != nil || encodingFilters[name].apply != nil
}

// concat joins texts, or lists. To a list, anything else is one more element.
func concat(c *invocation) any {
	if _, isText := c.data(c.subject).(string); isText {
		joined := c.subject
		for _, arg := range c.args {
			joined = c.concatenate(joined, arg)
		}
		return c.data(joined)
	}
	all := append([]any{}, c.items()...)
	for _, arg := range c.args {
		if is[[]any](arg) || is[undefined](arg) {
			all = append(all, c.list(arg)...)
		} else {
			all = append(all, c.data(arg))
		}
	}
	return all
}

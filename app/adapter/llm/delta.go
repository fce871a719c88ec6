package llm

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

// A streamed message is the sum of its deltas. While it grows, its texts are builders, which settle turns back.

// Some servers send these whole in every delta.
var labels = []string{"role", "type", "id", "name", "format", "channel"}

// mergeDelta knows no field but the labels, so it keeps whatever a server adds.
func mergeDelta(sum, delta *value.Object) {
	for key, v := range delta.All() {
		switch v := v.(type) {
		case string:
			mergeText(sum, key, v)
		case *value.Object:
			if sum.Object(key) == nil {
				sum.Set(key, value.NewObject())
			}
			mergeDelta(sum.Object(key), v)
		case []any:
			sum.Set(key, mergeList(asParts(sum.Get(key)), v))
		default:
			if v != nil || !sum.Has(key) {
				sum.Set(key, v)
			}
		}
	}
}

func mergeText(sum *value.Object, key, text string) {
	switch before := sum.Get(key).(type) {
	case *strings.Builder:
		if !slices.Contains(labels, key) || before.String() != text {
			before.WriteString(text)
		}
	case []any:
		sum.Set(key, append(before, asParts(text)...))
	default:
		sum.Set(key, &strings.Builder{})
		mergeText(sum, key, text)
	}
}

// asParts lets a content that began as text go on as a list, and the other way round.
func asParts(v any) []any {
	if list, isList := v.([]any); isList || !value.Truthy(settle(v)) {
		return list
	}
	return []any{value.NewObject("type", "text", "text", settle(v))}
}

// mergeList continues the latest element with the same index, unless an id or a type shows that this is another.
func mergeList(sum, delta []any) []any {
	for _, item := range delta {
		part, isObject := item.(*value.Object)
		if !isObject {
			sum = append(sum, item)
			continue
		}
		i := len(sum) - 1
		for i >= 0 && !continues(sum[i], part) {
			i--
		}
		if i < 0 {
			i, sum = len(sum), append(sum, value.NewObject())
		}
		mergeDelta(sum[i].(*value.Object), part)
	}
	return sum
}

func continues(earlier any, part *value.Object) bool {
	before, isObject := earlier.(*value.Object)
	differs := func(key string) bool {
		return part.Text(key) != "" && value.Truthy(settle(before.Get(key))) && settle(before.Get(key)) != part.Text(key)
	}
	return isObject && part.Get("index") != nil && value.Equal(before.Get("index"), part.Get("index")) && !differs("id") && !differs("type")
}

func settle(v any) any {
	switch v := v.(type) {
	case *strings.Builder:
		return v.String()
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = settle(item)
		}
		return list
	case *value.Object:
		settled := value.NewObject()
		for key, member := range v.All() {
			settled.Set(key, settle(member))
		}
		return settled
	default:
		return v
	}
}

package run

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/value"
)

// ItemIdentities lists the ways in which an item of a retry can be the same as an earlier one, the surest first.
// An item that only has the same id, or else the same first member, is other work.
// So it is done again, but under the same Idempotency-Key.
//
// readPaths is what the earlier step read of an item. runs is the retry and the runs that it retries, newest first.
func ItemIdentities(readPaths [][]string, runs []uuid.UUID, now time.Time) []Identity {
	sameAt := func(paths [][]string) Identity {
		return Identity{Of: func(item value.JSON) string { return withoutRunValues(itemParts(item, paths), runs, now) }}
	}
	sameText := Identity{Of: func(item value.JSON) string { return string(item) }}
	wholeItem := [][]string{nil}
	identities := []Identity{sameText, sameAt(wholeItem)}
	if readPaths != nil {
		identities = append(identities, sameAt(readPaths))
	}
	return append(identities, Identity{Of: itemID, Unique: true}, Identity{Of: firstMember, Unique: true})
}

// itemParts writes what an item has at each of the paths, in a form that doesn't depend on the order of keys.
func itemParts(item value.JSON, paths [][]string) string {
	whole, _ := item.Value() // It was written by Encode.
	parts := make([]any, len(paths))
	for i, path := range paths {
		parts[i] = withSortedKeys(deepestAt(whole, path))
	}
	return string(value.Encode(parts))
}

// deepestAt follows a path through objects. What a path does with a list or a text, such as length, depends on all of it.
func deepestAt(v any, path []string) any {
	for _, key := range path {
		object, isObject := v.(*value.Object)
		if !isObject || !object.Has(key) {
			break
		}
		v = object.Get(key)
	}
	return v
}

func withSortedKeys(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = withSortedKeys(item)
		}
		return list
	case *value.Object:
		object := value.NewObject()
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			object.Set(key, withSortedKeys(v.Get(key)))
		}
		return object
	default:
		return v
	}
}

// nowText matches a time as templates write now.
var nowText = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// withoutRunValues blanks the ids of the runs, which come newest first, and the times that now can have been in them.
func withoutRunValues(text string, runs []uuid.UUID, now time.Time) string {
	for _, id := range runs {
		text = strings.ReplaceAll(text, id.String(), "(run)")
	}
	const clockSkew = 2 * time.Second // An id has the server's time, and now the database's.
	first := time.Unix(runs[len(runs)-1].Time().UnixTime()).Add(-clockSkew)
	return nowText.ReplaceAllStringFunc(text, func(written string) string {
		at, err := time.Parse(time.RFC3339, written)
		if err != nil || at.Before(first) || at.After(now) {
			return written
		}
		return "(now)"
	})
}

// itemID is the member id of an item; "" if it has none.
func itemID(item value.JSON) string {
	if !strings.Contains(string(item), `"id":`) {
		return ""
	}
	whole, _ := item.Value() // It was written by Encode.
	id, _ := value.Child(whole, "id")
	return value.Text(id)
}

// firstMember is what mostly names a record that has no id. For an item that is no object, it is the item.
func firstMember(item value.JSON) string {
	whole, _ := item.Value() // It was written by Encode.
	object, isObject := whole.(*value.Object)
	if !isObject {
		return value.Text(whole)
	}
	for _, member := range object.All() {
		return value.Text(member)
	}
	return ""
}

package engine

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// resumeItems pairs items with the earlier runs', since an edit may have changed the list or taken a bad one out.
// Without an edit, the list is the one that was begun: rendered again, it might hold another time or run id.
func (j *job) resumeItems(ctx context.Context, items []run.Item, earlier []earlierVisit) ([]run.Item, error) {
	listed := false
	for _, e := range earlier {
		rows, err := j.reads.ItemValues(ctx, db.ItemValuesParams{TenantID: j.row.TenantID, RunID: e.Run, Visit: e.Visit})
		if err != nil {
			return nil, fmt.Errorf("read the items of run %s: %w", e.Run, err)
		}
		if len(rows) == 0 {
			continue
		}
		begun := make([]run.Item, len(rows))
		for i, row := range rows {
			begun[i].Value = value.JSON(row.Value)
		}
		if e.Unedited && !listed {
			items = begun
		}
		listed = true
		identities := j.itemIdentities(e)
		for i, match := range run.MatchItems(itemValues(begun), itemValues(items), identities) {
			if match.Item == 0 {
				continue
			}
			same := e.Earlier
			same.Item, same.Key = match.Item, rows[match.Item-1].Key
			same.KeyOnly = same.KeyOnly || identities[match.By].Unique
			items[i].Earlier = append(items[i].Earlier, same)
		}
	}
	return items, nil
}

func itemValues(items []run.Item) []value.JSON {
	values := make([]value.JSON, len(items))
	for i, item := range items {
		values[i] = item.Value
	}
	return values
}

// itemIdentities lists the ways in which an item can be the same as an earlier one, the surest first.
// An item that only has the same id, or else the same first member, is other work.
// So it is done again, but under the same Idempotency-Key.
func (j *job) itemIdentities(e earlierVisit) []run.Identity {
	runs := slices.Concat([]uuid.UUID{j.RunID}, j.lineage.Earlier)
	stable := func(paths [][]string) run.Identity {
		return run.Identity{Of: func(item value.JSON) string { return withoutRunValues(itemParts(item, paths), runs, j.began) }}
	}
	identities := []run.Identity{
		{Of: func(item value.JSON) string { return string(item) }},
		stable([][]string{nil}),
	}
	if paths := e.step.Reads.Item; paths != nil {
		identities = append(identities, stable(paths))
	}
	return append(identities, run.Identity{Of: itemID, Unique: true}, run.Identity{Of: firstMember, Unique: true})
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

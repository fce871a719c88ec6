package template

import (
	"strconv"

	"millrace/app/value"
)

// StoredList stands for a step's output that is a list too large to load. A path may pick
// one of its items, or its length. Any use of the whole list fails the rendering.
type StoredList struct {
	Len int
	// Item reads one item. The first has the index 0.
	Item func(index int) (any, error)
	// TooLarge is the error for a use of the whole list.
	TooLarge error
}

func (s *Scope) storedChild(list *StoredList, key string) (any, bool) {
	if key == "length" {
		return value.Int(list.Len), true
	}
	index, err := strconv.Atoi(key)
	if err != nil || index < 0 || index >= list.Len {
		s.failf("the list has %d items, numbered from 0, so it has no %q", list.Len, value.Shorten(key, 80))
		return nil, false
	}
	const unitsPerRead = 10_000 // Reading an item takes a trip to the database.
	if !s.spend(unitsPerRead) {
		return nil, false
	}
	item, err := list.Item(index)
	if err != nil {
		s.fail(err)
		return nil, false
	}
	return item, true
}

// refuseStored takes what a path has led to. It fails if that is a stored list, or the step that has one as its output.
func (s *Scope) refuseStored(found any) any {
	output := found
	if record, ok := found.(*value.Object); ok {
		output = record.Get("output")
	}
	if list, ok := output.(*StoredList); ok {
		s.fail(list.TooLarge)
		return nil
	}
	return found
}

package template

import (
	"slices"
	"strconv"

	"millrace/app/core/value"
)

// stepRoots are the roots that hold every step by its id.
var stepRoots = []string{"steps", "tasks"}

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

// refuseStored takes a path and what it has led to. It fails if that is a stored list or holds one, as a step
// and the root of all steps do. So no filter, operator or output ever meets a stored list.
func (s *Scope) refuseStored(path []string, found any) any {
	list := storedOutput(found)
	if steps, ok := found.(*value.Object); ok && len(path) == 1 && slices.Contains(stepRoots, path[0]) {
		list = firstStoredOutput(steps)
	}
	if list == nil {
		return found
	}
	s.fail(list.TooLarge)
	return nil
}

// storedOutput returns v if it is a stored list, or v's output if that is one. Otherwise it returns nil.
func storedOutput(v any) *StoredList {
	if step, ok := v.(*value.Object); ok {
		v = step.Get("output")
	}
	list, _ := v.(*StoredList)
	return list
}

func firstStoredOutput(steps *value.Object) *StoredList {
	for _, step := range steps.All() {
		if list := storedOutput(step); list != nil {
			return list
		}
	}
	return nil
}

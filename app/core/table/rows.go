package table

import (
	"fmt"
	"slices"

	"millrace/app/core/value"
)

// Rows lays a list out as a table. Objects get a header of all their keys, in the order in which those first appear.
// Lists are rows as they are, and any other element is a row of one cell. A cell that is a list or an object
// becomes its JSON, and one that an object lacks is nil.
func Rows(v any) ([][]any, error) {
	if object, ok := v.(*value.Object); ok {
		v = []any{object}
	}
	list, ok := v.([]any)
	if !ok {
		return nil, fmt.Errorf("a table is made from a list of objects or of lists, not from %s", value.Describe(v))
	}
	if slices.ContainsFunc(list, isObject) {
		return rowsOfObjects(list)
	}
	rows := make([][]any, len(list))
	for i, item := range list {
		cells, isList := item.([]any)
		if !isList {
			cells = []any{item}
		}
		for _, cell := range cells {
			rows[i] = append(rows[i], cellOf(cell))
		}
	}
	return rows, nil
}

func rowsOfObjects(list []any) ([][]any, error) {
	var header []any
	places := map[string]int{}
	for i, item := range list {
		object, ok := item.(*value.Object)
		if !ok && item != nil {
			return nil, fmt.Errorf("row %d is %s, but other rows are objects; make them all alike", i+1, value.Describe(item))
		}
		for key := range object.All() {
			if _, isKnown := places[key]; !isKnown {
				places[key] = len(header)
				header = append(header, key)
			}
		}
	}
	if len(list)*len(header) > maxCells {
		return nil, ErrTooLarge
	}
	rows := [][]any{header}
	for _, item := range list {
		row := make([]any, len(header))
		object, _ := item.(*value.Object)
		for key, cell := range object.All() {
			row[places[key]] = cellOf(cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func isObject(v any) bool {
	_, ok := v.(*value.Object)
	return ok
}

func cellOf(v any) any {
	switch v.(type) {
	case []any, *value.Object:
		return value.Text(v)
	default:
		return v
	}
}

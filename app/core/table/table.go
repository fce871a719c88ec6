// Package table turns rows of cells into a list of objects and back, and reads and writes CSV.
package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/value"
)

// maxCells bounds a table's memory. Objects with more cells than this would not fit in a step's output.
const maxCells = 3_000_000

// ErrTooLarge is the error for a table that has too many cells.
var ErrTooLarge = fmt.Errorf("the table has more than %d million cells; split it into smaller ones", maxCells/1_000_000)

// Objects makes an object of each row below the header. It passes over a title and empty rows, and gives null
// for the cells that a short row lacks. A column that has cells but no name is called by its place, as in column3.
func Objects(rows [][]any) ([]any, error) {
	if len(rows) == 0 {
		return []any{}, nil
	}
	return objects(rows[findHeader(rows):], nil)
}

// objects takes the header and the rows below it, and the value for a cell that a row lacks.
func objects(rows [][]any, missing any) ([]any, error) {
	columns := columnsOf(rows)
	pairs := make([]any, 2*len(columns))
	for i, c := range columns {
		pairs[2*i] = c.name
	}
	body := slices.DeleteFunc(slices.Clone(rows[1:]), isEmptyRow)
	if len(body)*len(columns) > maxCells {
		return nil, ErrTooLarge
	}
	list := make([]any, len(body))
	for n, row := range body {
		for i, c := range columns {
			pairs[2*i+1] = missing
			if c.index < len(row) {
				pairs[2*i+1] = row[c.index]
			}
		}
		list[n] = value.NewObject(pairs...)
	}
	return list, nil
}

type column struct {
	index int
	name  string
}

// columnsOf lists the columns that have a name or a cell, and gives each a name that no other has.
func columnsOf(rows [][]any) []column {
	var names []string
	isTaken := map[string]bool{}
	for _, cell := range rows[0] {
		name := strings.TrimSpace(value.Text(cell))
		names = append(names, name)
		isTaken[name] = true
	}
	var columns []column
	repeats := map[string]int{}
	isSeen := map[string]bool{}
	for i, isUsed := range usedColumns(rows) {
		if !isUsed {
			continue
		}
		written := ""
		if i < len(names) {
			written = names[i]
		}
		base := cmp.Or(written, "column"+strconv.Itoa(i+1))
		name := base
		// The first column with a name keeps it, even against a name that is made up for an earlier column.
		if written == "" || isSeen[written] {
			for isTaken[name] {
				repeats[base] = max(repeats[base], 1) + 1
				name = base + "_" + strconv.Itoa(repeats[base])
			}
		}
		isSeen[written] = true
		isTaken[name] = true
		columns = append(columns, column{index: i, name: name})
	}
	return columns
}

func usedColumns(rows [][]any) []bool {
	var used []bool
	for _, row := range rows {
		for i, cell := range row {
			if i == len(used) {
				used = append(used, false)
			}
			used[i] = used[i] || !isEmpty(cell)
		}
	}
	return used
}

func isEmpty(cell any) bool {
	text, isText := cell.(string)
	return cell == nil || isText && strings.TrimSpace(text) == ""
}

func isEmptyRow(row []any) bool { return extent(row) == 0 }

// extent counts a row's cells up to the last one that isn't empty.
func extent(row []any) int {
	n := len(row)
	for n > 0 && isEmpty(row[n-1]) {
		n--
	}
	return n
}

package draft

// A row is a member of a list or a map. An address names it by a number that stays with it while other rows come and
// go. The numbers begin as the rows' positions, and are stored only once a row has been added or removed.
//
// An edit that replaces the whole document numbers all rows afresh, and so changes the draft's layout. An edit from
// a page with an earlier layout finds its rows by their marks instead, which are hashes of their keys or contents.

import (
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Rows holds the numbers of the rows of one list or map.
type Rows struct {
	Control
	IDs []int `json:"ids"`
	// Next is the first number that no row has had.
	Next int `json:"next"`
}

// add numbers one more row, and returns its number.
func (r *Rows) add() int {
	id := r.Next
	r.IDs = append(r.IDs, id)
	r.Next++
	return id
}

var (
	errRowRemoved = problem.New(problem.Conflict, "That row has been removed.")
	errRowLost    = problem.New(problem.Conflict,
		"The draft was changed elsewhere, and that row is no longer as you saw it.")
)

// CurrentLayout identifies the numbering of the draft's rows.
func (s State) CurrentLayout() string {
	if s.Layout != "" {
		return s.Layout
	}
	return digest(strconv.Itoa(s.Base.Version), string(s.Base.Metadata))
}

// RowIDs returns the numbers of the rows of the list or map at an address, which has count of them.
func (s State) RowIDs(within []string, step, address string, count int) []int {
	return s.rowsAt(Control{Within: joinWithin(within), Step: step, Address: address}, count).IDs
}

// rowsAt returns a copy of the stored numbers, or new ones if those are not of count rows.
func (s State) rowsAt(at Control, count int) Rows {
	rows := Rows{Control: at}
	if i := slices.IndexFunc(s.Rows, func(r Rows) bool { return r.Control == at }); i >= 0 {
		rows = s.Rows[i]
	}
	if len(rows.IDs) == count {
		rows.IDs = slices.Clone(rows.IDs)
		return rows
	}
	rows.IDs = nil // The value was replaced, so these are other rows.
	for range count {
		rows.add()
	}
	return rows
}

// RowMarks returns a mark for each row of a list or a map: a hash of its key or, in a list, of its content.
func RowMarks(v any) []string {
	var marks []string
	switch v := v.(type) {
	case *value.Object:
		for _, key := range v.Keys() {
			marks = append(marks, digest(key))
		}
	case []any:
		for _, item := range v {
			marks = append(marks, digest(string(value.Encode(item))))
		}
	}
	return marks
}

func countRows(v any) int {
	if items, ok := v.([]any); ok {
		return len(items)
	}
	return asObject(v).Len()
}

// rowsOf returns the numbers of the rows of v. rest is the part of the edit's address that comes after v.
func (e *editor) rowsOf(v any, rest []string) Rows {
	at := e.control()
	at.Op = ""
	at.Address = strings.Join(e.keys[:len(e.keys)-len(rest)], ".")
	return e.state.rowsAt(at, countRows(v))
}

func (e *editor) storeRows(rows Rows) {
	e.state.Rows = slices.DeleteFunc(e.state.Rows, func(r Rows) bool { return r.Control == rows.Control })
	e.state.Rows = append(e.state.Rows, rows)
}

// findRow returns the position of the row of v that keys[0] names, and puts the row's present number in keys[0].
func (e *editor) findRow(v any, rows Rows, keys []string) (int, error) {
	id, err := strconv.Atoi(keys[0])
	if err != nil {
		return 0, errGone
	}
	if e.edit.SeenLayout != "" && e.edit.SeenLayout != e.state.CurrentLayout() {
		position, err := e.findRowByMark(v)
		if err != nil {
			return 0, err
		}
		keys[0] = strconv.Itoa(rows.IDs[position])
		return position, nil
	}
	position := slices.Index(rows.IDs, id)
	if position < 0 {
		return 0, errRowRemoved
	}
	return position, nil
}

// findRowByMark uses up the edit's next mark, and returns the position of the only row of v that has it.
func (e *editor) findRowByMark(v any) (int, error) {
	if len(e.edit.Marks) == 0 {
		return 0, errRowLost
	}
	wanted := e.edit.Marks[0]
	e.edit.Marks = e.edit.Marks[1:]
	marks := RowMarks(v)
	position := slices.Index(marks, wanted)
	if position < 0 || slices.Contains(marks[position+1:], wanted) {
		return 0, errRowLost
	}
	return position, nil
}

// pruneRows drops the numbers of the rows of steps that are gone.
func (e *editor) pruneRows() {
	e.state.Rows = slices.DeleteFunc(e.state.Rows, func(r Rows) bool { return r.isGone(e.document) })
}

package draft

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// A row is a member of a list or a map. An address names it by a number that stays with it while other rows come and
// go. The numbers begin as the rows' positions, and are stored only once a row has been added or removed.
//
// An edit that replaces the whole document numbers all rows afresh, and so changes the draft's layout. An edit from
// a page with an earlier layout finds its rows by their marks instead.

// Rows is the numbers of the rows of one list or map.
type Rows struct {
	Control
	IDs []int `json:"ids"`
	// Next is the first number that no row has had.
	Next int `json:"next"`
}

var (
	errRowRemoved = problem.New(problem.Conflict, "That row has been removed.")
	errRowLost    = problem.New(problem.Conflict, "The draft was changed elsewhere, and that row is no longer as you saw it.")
)

// CurrentLayout names the numbering of the draft's rows.
func (s State) CurrentLayout() string {
	return cmp.Or(s.Layout, digest(strconv.Itoa(s.Base.Version), string(s.Base.Metadata)))
}

// RowIDs numbers the rows of the list or map at an address, which has count of them.
func (s State) RowIDs(within []string, step, address string, count int) []int {
	return s.rows(Control{Within: strings.Join(within, "/"), Step: step, Address: address}, count).IDs
}

func (s State) rows(at Control, count int) Rows {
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

func (r *Rows) add() (id int) {
	r.IDs = append(r.IDs, r.Next)
	r.Next++
	return r.Next - 1
}

// RowMarks has a mark for each row of a list or a map: that of its key or, in a list, of its content.
func RowMarks(v any) (marks []string) {
	for _, key := range asObject(v).Keys() {
		marks = append(marks, digest(key))
	}
	items, _ := v.([]any)
	for _, item := range items {
		marks = append(marks, digest(string(value.Encode(item))))
	}
	return marks
}

func countRows(v any) int {
	items, _ := v.([]any)
	return len(items) + asObject(v).Len()
}

// rowsOf is the rows of v, which stands at the edit's address less the keys that are still to be followed.
func (e *editor) rowsOf(v any, rest []string) Rows {
	at := e.control()
	at.Op, at.Address = "", strings.Join(e.keys[:len(e.keys)-len(rest)], ".")
	return e.rows(at, countRows(v))
}

func (e *editor) storeRows(rows Rows) {
	e.Rows = slices.DeleteFunc(e.Rows, func(r Rows) bool { return r.Control == rows.Control })
	e.Rows = append(e.Rows, rows)
}

// findRow returns the position of the row of v that keys[0] names, and puts the row's present number there.
func (e *editor) findRow(v any, rows Rows, keys []string) (int, error) {
	id, err := strconv.Atoi(keys[0])
	if err != nil {
		return 0, errGone
	}
	position := slices.Index(rows.IDs, id)
	if e.SeenLayout == "" || e.SeenLayout == e.CurrentLayout() {
		if position < 0 {
			return 0, errRowRemoved
		}
		return position, nil
	}
	if len(e.Marks) == 0 {
		return 0, errRowLost
	}
	marks, wanted := RowMarks(v), e.Marks[0]
	e.Marks = e.Marks[1:]
	position = slices.Index(marks, wanted)
	if position < 0 || slices.Contains(marks[position+1:], wanted) {
		return 0, errRowLost
	}
	keys[0] = strconv.Itoa(rows.IDs[position])
	return position, nil
}

// forgetRows drops the numbers of the rows of steps that are gone.
func (e *editor) forgetRows() {
	e.Rows = slices.DeleteFunc(e.Rows, func(r Rows) bool { return r.path(e.document) == nil })
}

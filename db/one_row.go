package db

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Statements take their rows as an array for each column, which they unnest. For one row,
// encoding and unnesting the arrays is most of the work, so a Batch then sends plain values.

// unnestedColumn matches such a column, with its parameter's number and its type.
var unnestedColumn = regexp.MustCompile(`unnest\(\$(\d+)::(\w+)\[\]\)`)

// oneRowForm is a statement that has been rewritten to take one row.
type oneRowForm struct {
	sql string
	// columns lists the indexes of the arguments that were arrays. It is empty if the statement has no such form.
	columns []int
}

// oneRowForms holds the oneRowForm of each statement that has been sent.
var oneRowForms sync.Map

// forOneRow returns a statement and its arguments in their form for one row, or else as they are.
func forOneRow(sql string, args []any) (string, []any) {
	cached, found := oneRowForms.Load(sql)
	if !found {
		cached = newOneRowForm(sql)
		oneRowForms.Store(sql, cached)
	}
	form := cached.(oneRowForm)
	isNotOne := func(i int) bool { return reflect.ValueOf(args[i]).Len() != 1 }
	if len(form.columns) == 0 || slices.ContainsFunc(form.columns, isNotOne) {
		return sql, args
	}
	row := slices.Clone(args)
	for _, i := range form.columns {
		row[i] = reflect.ValueOf(args[i]).Index(0).Interface()
	}
	return form.sql, row
}

func newOneRowForm(sql string) oneRowForm {
	if strings.Contains(sql, "FROM unnest") || strings.Contains(sql, "JOIN unnest") {
		return oneRowForm{}
	}
	form := oneRowForm{sql: unnestedColumn.ReplaceAllString(sql, `$$${1}::${2}`)}
	for _, match := range unnestedColumn.FindAllStringSubmatch(sql, -1) {
		number, columnType := match[1], match[2]
		if strings.Contains(form.sql, "$"+number+"::"+columnType+"[]") { // It is also used as a whole.
			return oneRowForm{}
		}
		index, _ := strconv.Atoi(number) // The pattern allows only digits.
		form.columns = append(form.columns, index-1)
	}
	return form
}

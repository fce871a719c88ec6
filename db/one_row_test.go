package db

import (
	"reflect"
	"testing"
)

func TestOneRowIsSentAsPlainValues(t *testing.T) {
	const insert = "INSERT INTO t SELECT unnest($1::text[]), unnest($2::integer[]), $3::text"
	const counted = "SELECT unnest($1::text[]), cardinality($1::text[])"
	const joined = "SELECT a FROM unnest($1::text[]) a"
	one, two := []string{"a"}, []string{"a", "b"}
	for _, c := range []struct {
		sql, wantSQL   string
		args, wantArgs []any
	}{
		{insert, "INSERT INTO t SELECT $1::text, $2::integer, $3::text", []any{one, []int{7}, "c"}, []any{"a", 7, "c"}},
		{insert, insert, []any{two, []int{7, 8}, "c"}, []any{two, []int{7, 8}, "c"}},
		{counted, counted, []any{one}, []any{one}},
		{joined, joined, []any{one}, []any{one}},
	} {
		sql, args := forOneRow(c.sql, c.args)
		if sql != c.wantSQL || !reflect.DeepEqual(args, c.wantArgs) {
			t.Errorf("%s with %v became %s with %v", c.sql, c.args, sql, args)
		}
	}
}

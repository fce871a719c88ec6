package dbtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// plan is a node of what EXPLAIN gives.
type plan struct {
	Type      string `json:"Node Type"`
	Index     string `json:"Index Name"`
	Condition string `json:"Index Cond"`
	Plans     []plan
}

// WholeScans lists what the pool's plan for a statement reads from end to end:
// a table, or an index without a condition on its first column.
func WholeScans(t testing.TB, pool *pgxpool.Pool, sql string) []string {
	t.Helper()
	conn, err := pool.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Release()
	return explain(t, conn.Conn(), sql).wholeScans(t, conn.Conn())
}

func explain(t testing.TB, conn *pgx.Conn, sql string) plan {
	t.Helper()
	statement, err := conn.Prepare(t.Context(), "explained", sql)
	if err != nil {
		t.Fatal(err)
	}
	nulls := strings.Join(slices.Repeat([]string{"NULL"}, len(statement.ParamOIDs)), ", ")
	query := "EXPLAIN (FORMAT JSON) EXECUTE explained (" + nulls + ")"
	var explained []struct{ Plan plan }
	if err := conn.QueryRow(t.Context(), query, pgx.QueryExecModeSimpleProtocol).Scan(&explained); err != nil {
		t.Fatal(err)
	}
	if err := conn.Deallocate(t.Context(), "explained"); err != nil {
		t.Fatal(err)
	}
	return explained[0].Plan
}

func (p plan) wholeScans(t testing.TB, conn *pgx.Conn) []string {
	t.Helper()
	var scans []string
	if p.Type == "Seq Scan" || p.Index != "" && !strings.Contains(p.Condition, "("+firstColumn(t, conn, p.Index)+" ") {
		scans = append(scans, p.Type+" "+p.Index)
	}
	for _, below := range p.Plans {
		scans = append(scans, below.wholeScans(t, conn)...)
	}
	return scans
}

func firstColumn(t testing.TB, conn *pgx.Conn, index string) string {
	t.Helper()
	var column string
	if err := conn.QueryRow(t.Context(), "SELECT pg_get_indexdef($1::text::regclass, 1, true)", index).Scan(&column); err != nil {
		t.Fatal(err)
	}
	return column
}

package db_test

import (
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"

	"millrace/db"
	"millrace/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// A connection keeps a plan while the tables grow, so one that is made on a new database has to be right too.
func TestHotQueriesSearchAnIndex(t *testing.T) {
	m := Serve(t)
	pool, err := db.Open(t.Context(), m.Settings.DatabaseURL, db.PlanOnce)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	check := func(when string) {
		for _, sql := range db.Hot {
			if scans := dbtest.WholeScans(t, pool, sql); scans != nil {
				t.Errorf("%s, %s: %v", strings.Fields(sql)[2], when, scans)
			}
		}
	}
	check("on a new database")
	const spec = `
steps:
  - {id: a, type: transform, foreach: [1, 2], transform: {value: 1}, next: b}
  - {id: b, type: approval, approval: {}}`
	for range 200 {
		m.WaitForApprovals(m.StartRun(m.Apply(spec), `{}`), 1)
	}
	_, err = pool.Exec(t.Context(), "ANALYZE runs, visits, items, parts, attempts, approvals, resources, versions")
	Equal(t, err, nil)
	check("with statistics")
	if dbtest.WholeScans(t, pool, "SELECT FROM runs WHERE started_by = $1") == nil {
		t.Error("a query with no index went unnoticed")
	}
}

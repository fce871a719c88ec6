package db_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	. "millrace/app/e2e/apptest"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"millrace/db"
	"millrace/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type plan struct {
	Type      string `json:"Node Type"`
	Index     string `json:"Index Name"`
	Condition string `json:"Index Cond"`
	Plans     []plan
}

// wholeScans lists what a plan reads from end to end: a table, or an index without a condition on its first column.
func (p plan) wholeScans(t *testing.T, pool *pgxpool.Pool) (all []string) {
	first := "no index"
	if p.Index != "" {
		Equal(t, pool.QueryRow(t.Context(), "SELECT pg_get_indexdef($1::text::regclass, 1, true)", p.Index).Scan(&first), nil)
	}
	if (p.Type == "Seq Scan" || p.Index != "") && !strings.Contains(p.Condition, "("+first+" ") {
		all = []string{p.Type + " " + p.Index}
	}
	for _, below := range p.Plans {
		all = append(all, below.wholeScans(t, pool)...)
	}
	return all
}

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
			if scans := explain(t, pool, sql).wholeScans(t, pool); scans != nil {
				t.Errorf("%s, %s: %v", strings.Fields(sql)[2], when, scans)
			}
		}
	}
	check("on a new database")
	for range 200 {
		m.WaitForApprovals(m.StartRun(m.Apply("steps: [{id: a, type: transform, foreach: [1, 2], transform: {value: 1}, next: b}, {id: b, type: approval, approval: {}}]"), `{}`), 1)
	}
	_, err = pool.Exec(t.Context(), "ANALYZE runs, visits, items, parts, attempts, approvals, resources, versions, river_job")
	Equal(t, err, nil)
	check("with statistics")
	if explain(t, pool, "SELECT FROM runs WHERE started_by = $1").wholeScans(t, pool) == nil {
		t.Error("a query with no index went unnoticed")
	}
}

func TestABurstOfJobsRefreshesTheStatisticsOfAnEmptyQueue(t *testing.T) {
	m := Serve(t)
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	_, err := conn.Exec(t.Context(), "VACUUM ANALYZE river_job")
	Equal(t, err, nil)
	m.StartRun(m.Apply("steps: [{id: d, type: delay, foreach: '{{ range(60) }}', concurrency: 60, delay: {seconds: 999}}]"), `{}`)
	Until(t, "new statistics", func() bool {
		return Count(t, conn, "SELECT analyze_count FROM pg_stat_user_tables WHERE relname = 'river_job'") > 1
	})
}

func TestAFetchStopsReadingJobsThatHaveGone(t *testing.T) {
	pool, err := db.Open(t.Context(), dbtest.URL(t), db.PlanOnce)
	Equal(t, err, nil)
	defer pool.Close()
	Equal(t, db.Migrate(t.Context(), pool), nil)
	// A few jobs at the end of many empty pages, as a vacuum finds them under load.
	const churn = `INSERT INTO river_job (kind, args, queue, max_attempts) SELECT 'k', '{}', 'q', 1 FROM generate_series(1, 20000);
		DELETE FROM river_job WHERE id NOT BETWEEN 19998 AND 20000`
	for _, sql := range []string{"ALTER TABLE river_job SET (autovacuum_enabled = false)", churn, "VACUUM ANALYZE river_job", churn} {
		_, err := pool.Exec(t.Context(), sql)
		Equal(t, err, nil)
	}
	tx, err := pool.Begin(t.Context())
	Equal(t, err, nil)
	defer func() { _ = tx.Rollback(t.Context()) }()
	entriesRead := func() int {
		_, err := riverpgxv5.New(pool).UnwrapExecutor(tx).JobGetAvailable(t.Context(), &riverdriver.JobGetAvailableParams{Queue: "q", MaxToLock: 100})
		Equal(t, err, nil)
		return Count(t, tx.Conn(), "SELECT pg_stat_get_xact_tuples_returned('river_job_prioritized_fetching_index'::regclass)")
	}
	// A transaction elsewhere can keep the entries from being marked while it lasts.
	Until(t, "a fetch that reads few entries", func() bool {
		before := entriesRead()
		return entriesRead()-before < 100
	})
}

func explain(t *testing.T, pool *pgxpool.Pool, sql string) plan {
	var explained []struct{ Plan plan }
	err := pool.AcquireFunc(t.Context(), func(conn *pgxpool.Conn) error {
		statement, err := conn.Conn().Prepare(t.Context(), "hot", sql)
		if err != nil {
			return err
		}
		nulls := strings.Join(slices.Repeat([]string{"NULL"}, len(statement.ParamOIDs)), ", ")
		err = conn.QueryRow(t.Context(), "EXPLAIN (FORMAT JSON) EXECUTE hot ("+nulls+")", pgx.QueryExecModeSimpleProtocol).Scan(&explained)
		return errors.Join(err, conn.Conn().Deallocate(t.Context(), "hot"))
	})
	if err != nil {
		t.Fatal(err)
	}
	return explained[0].Plan
}

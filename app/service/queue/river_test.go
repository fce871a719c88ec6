package queue_test

// Each test here checks something that the package assumes about River and that River doesn't promise.
// If one fails after an upgrade of River, the statement or the setting that it names has to follow.

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	. "millrace/app/e2e/apptest"
	"millrace/app/service/queue"
	"millrace/db/dbtest"
)

const indexDefinition = "SELECT coalesce(pg_get_indexdef(to_regclass($1)), '')"

// A backup is in COPY's binary format, so even a wider type would make old ones unreadable.
func TestRiversTableHasTheColumnsThatStatementsAndBackupsUse(t *testing.T) {
	t.Parallel()
	pool := openPool(t, dbtest.MigratedURL(t))
	types := map[string]string{
		"id":           "bigint",
		"state":        "river_job_state",
		"kind":         "text",
		"args":         "jsonb",
		"queue":        "text",
		"priority":     "smallint",
		"attempt":      "smallint",
		"max_attempts": "smallint",
		"attempted_at": "timestamp with time zone",
		"attempted_by": "text[]",
		"scheduled_at": "timestamp with time zone",
		"created_at":   "timestamp with time zone",
		"finalized_at": "timestamp with time zone",
	}
	const typeOf = "SELECT atttypid::regtype::text FROM pg_attribute WHERE attrelid = $1::text::regclass AND attname = $2"
	for _, column := range append([]string{"finalized_at"}, queue.BackupColumns...) {
		Equal(t, query[string](t, pool, typeOf, queue.BackupTable, column), types[column])
	}

	const requiredButNotInBackups = `
		SELECT coalesce(string_agg(attname, ' '), '') FROM pg_attribute
		WHERE attrelid = 'river_job'::regclass AND attnum > 0 AND attnotnull AND NOT atthasdef AND attname <> ALL($1::text[])`
	Equal(t, query[string](t, pool, requiredButNotInBackups, queue.BackupColumns), "")

	states := query[string](t, pool, "SELECT enum_range(NULL::river_job_state)::text")
	Equal(t, states, "{available,cancelled,completed,discarded,pending,retryable,running,scheduled}")
	Contains(t, query[string](t, pool, indexDefinition, "river_job_prioritized_fetching_index"),
		"(state, queue, priority, scheduled_at, id)")
}

func TestRiverWakesAQueueAsWeDo(t *testing.T) {
	t.Parallel()
	url := dbtest.MigratedURL(t)
	listener := dbtest.Connect(t, url)
	_, err := listener.Exec(t.Context(), "LISTEN "+pgx.Identifier{queue.WakeChannel("public")}.Sanitize())
	NoError(t, err)

	// River's own insert needs an index that we drop.
	pool := openPool(t, url)
	_, err = pool.Exec(t.Context(), "CREATE UNIQUE INDEX ON river_job (unique_key)")
	NoError(t, err)
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{})
	NoError(t, err)
	_, err = client.Insert(t.Context(), note{}, &river.InsertOpts{Queue: testQueue})
	NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	notification, err := listener.WaitForNotification(ctx)
	NoError(t, err)
	var rivers, ours map[string]any
	NoError(t, json.Unmarshal([]byte(notification.Payload), &rivers))
	NoError(t, json.Unmarshal([]byte(queue.WakePayload(testQueue)), &ours))
	if !maps.Equal(rivers, ours) {
		t.Errorf("River sends %v, and we send %v", rivers, ours)
	}
}

func TestRiverWorksARowOfOursAndMarksItAsThisServers(t *testing.T) {
	t.Parallel()
	rows := make(chan string, 1)
	s := startServer(t, func(s *server, job queue.Job[note]) error {
		const describe = `
			SELECT concat_ws(' ', state, priority, attempted_by[cardinality(attempted_by)]) FROM river_job WHERE id = $1`
		var row string
		err := s.pool.QueryRow(t.Context(), describe, job.ID).Scan(&row)
		rows <- row
		return err
	})
	s.add("hello")

	job := s.nextWorked()
	Equal(t, job.Args.Text, "hello")
	Equal(t, job.Repeat, false)
	Equal(t, <-rows, "running 1 "+s.ServerID())
}

func TestRiverLetsAJobDeleteItsOwnRow(t *testing.T) {
	t.Parallel()
	s := startServer(t, func(s *server, job queue.Job[note]) error {
		return s.write(func(w *queue.Writes, _ time.Time) { w.Finish(job.ID) })
	})
	for i := range 5 { // More than there are workers, so each has to be freed.
		s.add(fmt.Sprint(i))
		Equal(t, s.nextWorked().Args.Text, fmt.Sprint(i))
	}
	s.Drain()
	Equal(t, query[int](t, s.pool, "SELECT count(*) FROM river_job"), 0)
}

func TestRiverCountsAFailedTryButNotASnoozedOne(t *testing.T) {
	t.Parallel()
	endings := make(chan error, 3)
	endings <- queue.Snooze(0)
	endings <- fmt.Errorf("cut off: %w", context.Canceled)
	endings <- nil
	s := startServer(t, func(*server, queue.Job[note]) error { return <-endings })
	s.add("hello")

	Equal(t, s.nextWorked().Repeat, false)
	Equal(t, s.nextWorked().Repeat, false)
	Equal(t, s.nextWorked().Repeat, true)
}

func TestRiversFetchStopsReadingJobsThatHaveGone(t *testing.T) {
	pool := openPool(t, dbtest.MigratedURL(t))
	// A few jobs at the end of many empty pages, as a vacuum finds them under load.
	const churn = `
		INSERT INTO river_job (kind, args, queue, max_attempts) SELECT 'k', '{}', 'q', 1 FROM generate_series(1, 20000);
		DELETE FROM river_job WHERE id NOT BETWEEN 19998 AND 20000`
	exec(t, pool, "ALTER TABLE river_job SET (autovacuum_enabled = false)")
	exec(t, pool, churn)
	exec(t, pool, "VACUUM ANALYZE river_job")
	exec(t, pool, churn)

	tx, err := pool.Begin(t.Context())
	NoError(t, err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	fetchAndCountReads := func() int {
		params := &riverdriver.JobGetAvailableParams{Queue: "q", MaxToLock: 100}
		_, err := riverpgxv5.New(pool).UnwrapExecutor(tx).JobGetAvailable(t.Context(), params)
		NoError(t, err)
		return query[int](t, tx, "SELECT pg_stat_get_xact_tuples_returned('river_job_prioritized_fetching_index'::regclass)")
	}
	// A transaction elsewhere can keep the entries from being marked while it lasts.
	Until(t, "a fetch that reads few entries", func() bool {
		before := fetchAndCountReads()
		return fetchAndCountReads()-before < 100
	})
}

func riverMigrator(t *testing.T, pool *pgxpool.Pool) *rivermigrate.Migrator[pgx.Tx] {
	t.Helper()
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	NoError(t, err)
	return migrator
}

func TestRiverStillMakesTheIndexesThatWeDrop(t *testing.T) {
	t.Parallel()
	pool := openPool(t, dbtest.URL(t))
	migrator := riverMigrator(t, pool)
	for _, options := range []*rivermigrate.MigrateOpts{{TargetVersion: queue.IndexesMigration}, nil} {
		_, err := migrator.Migrate(t.Context(), rivermigrate.DirectionUp, options)
		NoError(t, err)
		for name, definition := range queue.DroppedIndexes {
			Contains(t, query[string](t, pool, indexDefinition, name), "USING "+definition)
		}
	}
}

func TestRiversMigrationsWorkOnATableWithoutThoseIndexes(t *testing.T) {
	t.Parallel()
	pool := openPool(t, dbtest.URL(t))
	migrator := riverMigrator(t, pool)
	_, err := migrator.Migrate(t.Context(), rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{
		TargetVersion: queue.IndexesMigration,
	})
	NoError(t, err)
	for name := range queue.DroppedIndexes {
		exec(t, pool, "DROP INDEX "+name)
	}
	// This stands for a later migration that needs the indexes: it fails the first one that finds any of them missing.
	var checks strings.Builder
	for name := range queue.DroppedIndexes {
		fmt.Fprintf(&checks, "PERFORM '%s'::text::regclass;", name)
	}
	exec(t, pool, `
		CREATE FUNCTION needs_indexes() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN `+checks.String()+` END $$;
		CREATE EVENT TRIGGER needs_indexes ON ddl_command_start WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION needs_indexes()`)

	NoError(t, queue.Migrate(t.Context(), pool))

	status, err := migrator.Validate(t.Context(), nil)
	NoError(t, err)
	Equal(t, status.OK, true)
	for name := range queue.DroppedIndexes {
		Equal(t, query[string](t, pool, indexDefinition, name), "")
	}
}

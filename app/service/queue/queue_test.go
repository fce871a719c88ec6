package queue_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	. "millrace/app/e2e/apptest"
	"millrace/app/service/live"
	"millrace/app/service/queue"
	"millrace/db"
	"millrace/db/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const testQueue = "test"

type note struct {
	Text string `json:"text"`
}

func (note) Kind() string { return "note" }

func openPool(t *testing.T, url string) *pgxpool.Pool {
	t.Helper()
	pool, err := db.Open(t.Context(), url, db.PlanOnce)
	NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func exec(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	NoError(t, err)
}

func query[T any](t *testing.T, conn db.DBTX, sql string, args ...any) T {
	t.Helper()
	var result T
	NoError(t, conn.QueryRow(t.Context(), sql, args...).Scan(&result))
	return result
}

// server is a running queue that works notes.
type server struct {
	*queue.Queue
	t         *testing.T
	pool      *pgxpool.Pool
	worked    chan queue.Job[note]
	recovered chan note
}

// startServer has work, if it isn't nil, decide how each job ends.
func startServer(t *testing.T, work func(*server, queue.Job[note]) error) *server {
	t.Helper()
	s := &server{
		t:         t,
		pool:      openPool(t, dbtest.MigratedURL(t)),
		worked:    make(chan queue.Job[note], 10),
		recovered: make(chan note, 10),
	}
	s.Queue = queue.New(queue.Config{Pool: s.pool, Hub: live.NewHub(), HostID: "host", DrainTimeout: time.Second})
	s.AddWorkers(queue.Workers{Queue: testQueue, Count: 2, Timed: true})
	queue.Register(s.Queue, queue.Handler[note]{
		Work: func(_ context.Context, job queue.Job[note]) error {
			defer func() { s.worked <- job }()
			if work == nil {
				return nil
			}
			return work(s, job)
		},
		Recover: func(_ context.Context, args note) error {
			s.recovered <- args
			return nil
		},
	})
	NoError(t, s.Start(t.Context()))
	t.Cleanup(func() { NoError(t, s.Stop()) })
	return s
}

// write commits changes to jobs, as the engine does.
func (s *server) write(change func(w *queue.Writes, now time.Time)) error {
	ctx := s.t.Context()
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		now, err := db.New(tx).Now(ctx)
		if err != nil {
			return err
		}
		w := s.NewWrites(now)
		change(&w, now)
		var batch db.Batch
		w.Flush(&batch)
		if err := batch.Send(ctx, tx.Conn()); err != nil {
			return err
		}
		var wakeUps db.NotifyParams
		w.AddWakeUps(&wakeUps)
		return db.New(tx).Notify(ctx, wakeUps)
	})
}

func (s *server) add(text string) {
	s.t.Helper()
	NoError(s.t, s.write(func(w *queue.Writes, _ time.Time) { w.Add(note{Text: text}, testQueue) }))
}

func (s *server) nextWorked() queue.Job[note] {
	s.t.Helper()
	select {
	case job := <-s.worked:
		return job
	case <-time.After(time.Minute):
		s.t.Fatal("no job was worked")
		return queue.Job[note]{}
	}
}

func TestAKindOfJobNeedsItsRecovery(t *testing.T) {
	defer func() {
		message, _ := recover().(string)
		Contains(t, message, `"note" needs both Work and Recover`)
	}()
	queue.Register(queue.New(queue.Config{}), queue.Handler[note]{
		Work: func(context.Context, queue.Job[note]) error { return nil },
	})
}

func TestADeadServersJobIsRecoveredUnlessItsKindIsUnknown(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil)
	exec(t, s.pool, `
		INSERT INTO river_job (kind, args, queue, max_attempts, state, attempt, attempted_at, attempted_by)
		SELECT unnest('{note,from a newer server}'::text[]), '{"text": "lost"}', 'test', 25, 'running', 1, now(), '{dead}'`)

	s.SweepNow(t.Context())

	Equal(t, len(s.recovered), 1)
	Equal(t, (<-s.recovered).Text, "lost")
	const stateOf = "SELECT state::text FROM river_job WHERE kind = $1"
	Equal(t, query[string](t, s.pool, stateOf, "note"), "discarded")
	Equal(t, query[string](t, s.pool, stateOf, "from a newer server"), "running")
}

func TestAScheduledJobIsWorkedAtItsTimeUnlessItIsTakenBack(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil)
	var due time.Time
	NoError(t, s.write(func(w *queue.Writes, now time.Time) {
		due = now.Add(300 * time.Millisecond)
		w.Schedule(note{Text: "taken back"}, testQueue, due)
		w.Schedule(note{Text: "kept"}, testQueue, due)
		w.Unschedule(note{Text: "taken back"}, testQueue, due)
	}))

	job := s.nextWorked()
	Equal(t, job.Args.Text, "kept")
	Equal(t, job.FetchedAt.Before(due), false)
	Equal(t, query[int](t, s.pool, "SELECT count(*) FROM river_job"), 1)
}

func TestWaitingJobsCanBeFoundAndMoved(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil)
	NoError(t, s.write(func(w *queue.Writes, _ time.Time) { w.Add(note{Text: "stranded"}, "unworked") }))

	pending, err := queue.Pending(t.Context(), s.pool, []string{"unworked"}, "text", []string{"stranded", "other"})
	NoError(t, err)
	Equal(t, len(pending), 1)
	Equal(t, pending[0], "stranded")

	NoError(t, s.Move(t.Context(), []string{"unworked"}, testQueue))
	Equal(t, s.nextWorked().Args.Text, "stranded")
}

func TestHotStatementsSearchAnIndex(t *testing.T) {
	t.Parallel()
	pool := openPool(t, dbtest.MigratedURL(t))
	check := func(when string) {
		for name, sql := range queue.HotStatements {
			if scans := dbtest.WholeScans(t, pool, sql); scans != nil {
				t.Errorf("%s, %s: %v", name, when, scans)
			}
		}
	}
	check("on a new database")
	exec(t, pool, `
		INSERT INTO river_job (kind, args, queue, max_attempts, state, scheduled_at)
		SELECT 'note', '{}', 'timer', 25, 'scheduled', now() + n * interval '1 s' FROM generate_series(1, 200) n;
		ANALYZE river_job`)
	check("with statistics")
}

func TestABurstOfJobsRefreshesTheStatisticsOfAnEmptyQueue(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil)
	exec(t, s.pool, "VACUUM ANALYZE river_job")
	NoError(t, s.write(func(w *queue.Writes, now time.Time) {
		for range 60 {
			w.Schedule(note{}, testQueue, now.Add(time.Hour))
		}
	}))
	Until(t, "new statistics", func() bool {
		return query[int](t, s.pool, "SELECT analyze_count FROM pg_stat_user_tables WHERE relname = 'river_job'") > 1
	})
}

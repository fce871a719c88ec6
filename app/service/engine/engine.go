// Package engine makes runs durable. It stores what run.Advance decides, in the
// transaction that also inserts the next River jobs, and works those jobs.
//
// A step's result is recorded exactly once, and its side effect happens at
// least once. A run that waits holds no goroutine, connection or worker.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"millrace/app/adapter/llm"
	"millrace/app/adapter/outbound"
	"millrace/app/adapter/panics"
	"millrace/app/adapter/workspace"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/live"
	"millrace/db"
)

// lastCommits is how long a stopping engine waits for the database.
const lastCommits = 3 * time.Second

// Config is what an engine is made of.
type Config struct {
	// Pool serves reads. WritePool is kept for commits, jobs and heartbeats, so
	// that a rush of pages can't make a healthy server look dead.
	Pool, WritePool *pgxpool.Pool
	Catalog         *catalog.Catalog
	Hub             *live.Hub
	Client          *outbound.Client
	Models          llm.Environment
	Host            *workspace.Host
	// MayStartPrograms allows MCP servers that are programs on this machine.
	MayStartPrograms bool
	// URL is the server's public address, for run.url.
	URL string
	// Env is what templates read as env.
	Env *value.Object
	// DrainTimeout is how long Drain lets attempts finish before it interrupts them.
	DrainTimeout time.Duration
	// Retention, unless it is zero, is how long a run is kept after its end.
	Retention time.Duration
	// NobodyToAsk, if set, is the error that approvals fail with instead of opening.
	NobodyToAsk string
}

// Engine is the service.
type Engine struct {
	Config
	// id marks this process's heartbeat and jobs. No other process ever has it.
	id             string
	reads, control *db.Queries
	river          *river.Client[pgx.Tx]
	wakeChannel    string

	requests    chan *request
	largeCommit sync.Mutex
	listeners   map[AlarmKind]Listener
	values      valueCache
	metrics     metrics
	contact     contact
	streams     streams
	inHand      sync.Map // the ids of the jobs being worked

	draining  chan struct{}
	drainOnce sync.Once
	drainErr  error
	// life ends once the workers have stopped, and takes the background loops with it.
	life  context.Context
	end   context.CancelFunc
	loops sync.WaitGroup
}

// New returns an engine that does nothing until Start.
func New(config Config) *Engine {
	return &Engine{
		metrics: newMetrics(),
		Config:  config, id: db.NewID().String(), reads: db.New(config.Pool), control: db.New(config.WritePool),
		requests: make(chan *request, maxBatch), draining: make(chan struct{}),
		streams: streams{dirty: map[*stream]bool{}, due: make(chan struct{}, 1)},
	}
}

// Start begins working jobs, and has the listeners hear the alarms.
func (e *Engine) Start(ctx context.Context, listeners map[AlarmKind]Listener) (err error) {
	e.listeners = maps.Clone(listeners)
	e.listeners[limitAlarm], e.listeners[callbackAlarm] = e.applyLimit, e.answerWait
	if e.river, err = e.newRiver(); err != nil {
		return err
	}
	schema, err := e.control.CurrentSchema(ctx)
	if err != nil {
		return err
	}
	e.wakeChannel = schema + ".river_insert"
	// The heartbeat comes before the first job, or another server would take that job for abandoned.
	if err := e.control.Beat(ctx, db.BeatParams{ID: e.id, Host: e.Host.ID}); err != nil {
		return err
	}
	e.contact.note(nil)
	e.life, e.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := e.river.Start(e.life); err != nil {
		e.end()
		return fmt.Errorf("start the workers: %w", err)
	}
	e.goLoop("commit", e.commitLoop)
	e.goLoop("promote timers", e.timerLoop)
	e.goLoop("store streamed text", e.streamLoop)
	e.goLoop("release workspaces", e.releaseLoop)
	e.goLoop("beat", e.heartbeatLoop)
	if e.Retention > 0 {
		e.goLoop("delete old runs", e.retentionLoop)
	}
	return nil
}

// goLoop runs a background loop that Stop waits for.
func (e *Engine) goLoop(name string, loop func()) {
	e.loops.Go(func() { panics.Restart(e.life, name, loop) })
}

// Draining is closed when Drain begins, so that callers who wait can let go.
func (e *Engine) Draining() <-chan struct{} { return e.draining }

// Drain takes no more jobs, lets attempts finish, and reports those that don't
// as interrupted. Runs can still be started and decided, for another server to work.
func (e *Engine) Drain() {
	e.drainOnce.Do(func() {
		close(e.draining)
		ctx, cancel := context.WithTimeout(e.life, e.DrainTimeout+lastCommits)
		defer cancel()
		e.drainErr = e.river.Stop(ctx)
	})
}

// Stop drains the engine and ends it.
func (e *Engine) Stop() {
	e.Drain()
	e.end()
	e.loops.Wait()

	ctx, cancel := context.WithTimeout(context.Background(), lastCommits)
	defer cancel()
	err := e.drainErr
	if err == nil {
		e.release(ctx, map[uuid.UUID]bool{})
		err = e.control.DeleteServer(ctx, e.id)
	}
	if err != nil {
		slog.Warn("stopped without reaching the database; the next server will recover what was left", "error", err)
	}
}

// sleep reports whether it slept for all of d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// patiently repeats a database call for as long as the database is away.
func patiently[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for tries, pause := 1, 20*time.Millisecond; ; tries, pause = tries+1, min(2*pause, time.Second) {
		result, err := call()
		if err == nil || !db.IsTransient(err) || !sleep(ctx, pause) {
			return result, err
		}
		if tries == 60 {
			slog.Warn("a step is still waiting for the database", "error", err)
		}
	}
}

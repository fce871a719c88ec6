package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

const timerQueue = "timer"

// timedQueues are those whose jobs wait for a time.
var timedQueues = []string{timerQueue, string(TickAlarm), string(PollAlarm), string(VerdictAlarm), string(limitAlarm), string(callbackAlarm)}

// Workers spend their time waiting on the network or on a commit, so there are far more than cores.
func (e *Engine) queues() map[string]river.QueueConfig {
	queues := map[string]river.QueueConfig{
		timerQueue:                    {MaxWorkers: 500},
		string(TickAlarm):             {MaxWorkers: 500},
		string(PollAlarm):             {MaxWorkers: 200},
		string(VerdictAlarm):          {MaxWorkers: 20},
		string(callbackAlarm):         {MaxWorkers: 50},
		string(limitAlarm):            {MaxWorkers: 5},
		string(workflow.QuickQueue):   {MaxWorkers: 500},
		string(workflow.RequestQueue): {MaxWorkers: 500},
		string(workflow.TurnQueue):    {MaxWorkers: 2000},
		string(workflow.BuildQueue):   {MaxWorkers: 100},
		hostQueue + e.Host.ID:         {MaxWorkers: 100},
	}
	for _, name := range timedQueues { // The timer loop wakes these for as long as a job is due, so River need hardly look.
		queues[name] = river.QueueConfig{MaxWorkers: queues[name].MaxWorkers, FetchPollInterval: 10 * time.Second}
	}
	return queues
}

// target is what a job is about. Everything else is read from the run when the job is worked.
type target struct {
	RunID uuid.UUID `json:"run"`
	run.Ref
}

type attemptArgs struct{ target }

func (attemptArgs) Kind() string { return "attempt" }

type timerArgs struct{ target }

func (timerArgs) Kind() string { return "timer" }

func (e *Engine) newRiver() (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(e.workAttempt))
	river.AddWorker(workers, river.WorkFunc(e.workTimer))
	river.AddWorker(workers, river.WorkFunc(e.workAlert))
	river.AddWorker(workers, river.WorkFunc(e.workTurn))
	river.AddWorker(workers, river.WorkFunc(e.workAlarm))
	return river.NewClient(riverpgxv5.New(e.WritePool), &river.Config{
		ID:      e.id,
		Queues:  e.queues(),
		Workers: workers,
		Logger:  slog.New(warningsOnly{slog.Default().Handler()}),
		// The default of 100 ms would be added to every step.
		FetchCooldown: time.Millisecond,
		// Steps have timeouts of their own. This also keeps River's rescuer away from our jobs.
		JobTimeout:      -1,
		SoftStopTimeout: e.DrainTimeout,
		// The run's history is in our tables, so a finished job is only weight. Most are deleted by the commit of their result.
		CompletedJobRetentionPeriod: 10 * time.Second,
		DiscardedJobRetentionPeriod: time.Hour,
		ReindexerIndexNames:         slices.DeleteFunc(river.ReindexerIndexNamesDefault(), func(name string) bool { return slices.Contains(db.UnusedJobIndexes, name) }),
	})
}

// wakeUp is the payload that makes River fetch from a queue.
func wakeUp(queue string) string { return fmt.Sprintf(`{"queue": %q}`, queue) }

// hold marks a job as being worked, for recovery to leave alone.
func (e *Engine) hold(jobID int64) (release func()) {
	e.inHand.Store(jobID, nil)
	return func() { e.inHand.Delete(jobID) }
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// refreshStatistics does at the start of a burst what autovacuum would do up to a minute later.
func (e *Engine) refreshStatistics() {
	ctx, cancel := context.WithTimeout(e.life, lease)
	defer cancel()
	stale, err := e.control.JobsOutgrewStatistics(ctx)
	if stale {
		_, err = e.WritePool.Exec(ctx, "ANALYZE (SKIP_LOCKED) river_job")
	}
	db.LogFailure("refresh the statistics of the jobs", err)
}

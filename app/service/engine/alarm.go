package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/batch"
	"millrace/app/core/access"
	"millrace/app/service/queue"
	"millrace/db"
)

// alarmRetryPause is how long after an error an alarm is handled again.
const alarmRetryPause = 5 * time.Second

// errTooEarly has an alarm handled again, with nothing to log.
var errTooEarly = errors.New("it is too early")

// AlarmKind says what an alarm is for. It is also the name of the kind's own queue, so it never changes.
type AlarmKind string

// Alarm is a job that calls a service at a time. It fires at least once, and may
// fire after it was cleared, so its handler has to check that it is still wanted.
type Alarm struct {
	For      AlarmKind     `json:"for"`
	Tenant   access.Tenant `json:"tenant"`
	Workflow uuid.UUID     `json:"workflow"`
	Version  int64         `json:"version"`
	Run      uuid.UUID     `json:"run,omitzero"`
	Step     string        `json:"step,omitempty"`
	At       time.Time     `json:"at"`
}

// Kind implements queue.Args.
func (Alarm) Kind() string { return "alarm" }

// AlarmHandler handles the alarms of one kind.
type AlarmHandler struct {
	Kind AlarmKind
	// Workers is how many a server handles at once.
	Workers int
	// Handle is given the time by the database's clock. After an error or a crash it is called again, until it succeeds.
	Handle func(ctx context.Context, alarm Alarm, now time.Time) error
	// KeepsRun stops an alarm's Run from being deleted for its age until the alarm has been handled.
	KeepsRun bool
}

// HandleAlarms adds a kind of alarm. It must be called before Start, and panics if the handler is incomplete or a repeat.
func (e *Engine) HandleAlarms(handler AlarmHandler) {
	if handler.Kind == "" || handler.Workers < 1 || handler.Handle == nil {
		panic(fmt.Sprintf("engine: the handler of %q alarms needs a Kind, Workers and Handle", handler.Kind))
	}
	if _, taken := e.alarms[handler.Kind]; taken {
		panic(fmt.Sprintf("engine: %q alarms already have a handler", handler.Kind))
	}
	e.alarms[handler.Kind] = handler
	e.queue.AddWorkers(queue.Workers{Queue: string(handler.Kind), Count: handler.Workers, Timed: true})
}

// SetAlarm schedules an alarm for its time. That takes effect with the transaction.
func (tx *Tx) SetAlarm(alarm Alarm) {
	alarm.At = alarm.At.UTC()
	tx.inner.writes.jobs.Schedule(alarm, string(alarm.For), alarm.At)
}

// SetAlarmNow is SetAlarm for the time of the transaction. It spares the alarm the wait for a timer.
func (tx *Tx) SetAlarmNow(alarm Alarm) {
	alarm.At = tx.Now
	tx.Enqueue(alarm, string(alarm.For))
}

// ClearAlarm removes an alarm that was set with the same fields, unless it is being handled.
func (tx *Tx) ClearAlarm(alarm Alarm) {
	alarm.At = alarm.At.UTC()
	tx.inner.writes.jobs.Unschedule(alarm, string(alarm.For), alarm.At)
}

// workAlarm never lets the queue give up on an alarm: a schedule has no other job that would wake it.
func (e *Engine) workAlarm(ctx context.Context, job queue.Job[Alarm]) error {
	err := e.handleAlarm(ctx, job)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil && !errors.Is(err, batch.ErrStopped) && !errors.Is(err, errTooEarly) {
		slog.Error("work an alarm", "for", job.Args.For, "workflow", job.Args.Workflow, "error", err)
	}
	return queue.Snooze(alarmRetryPause)
}

func (e *Engine) handleAlarm(ctx context.Context, job queue.Job[Alarm]) error {
	handler, known := e.alarms[job.Args.For]
	if !known {
		return fmt.Errorf("no handler is registered for %q alarms", job.Args.For)
	}
	began := time.Now()
	return db.RetryTransientExec(ctx, func() error {
		return handler.Handle(ctx, job.Args, job.FetchedAt.Add(time.Since(began)))
	})
}

func (e *Engine) recoverAlarm(ctx context.Context, alarm Alarm) error {
	return e.Transact(ctx, func(tx *Tx) error {
		tx.SetAlarm(alarm)
		return nil
	})
}

package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"millrace/app/core/access"
)

// AlarmKind says what an alarm is for. Each kind has a queue of its own.
type AlarmKind string

// The kinds.
const (
	TickAlarm AlarmKind = "tick"
	PollAlarm AlarmKind = "poll"
	// VerdictAlarm says that the run of an evaluation's case has ended.
	VerdictAlarm AlarmKind = "verdict"
	// limitAlarm brings a workflow's queued runs under its new concurrency limit.
	limitAlarm AlarmKind = "limit"
	// callbackAlarm tells a run that a step's callback has come.
	callbackAlarm AlarmKind = "callback"
)

// Alarm is a job that calls another service at a time. It rings at least once,
// and may ring after it was cleared, so whoever hears it checks that it is still wanted.
type Alarm struct {
	For      AlarmKind     `json:"for"`
	Tenant   access.Tenant `json:"tenant"`
	Workflow uuid.UUID     `json:"workflow"`
	Version  int64         `json:"version"`
	Run      uuid.UUID     `json:"run,omitzero"`
	Step     string        `json:"step,omitempty"`
	At       time.Time     `json:"at"`
}

// Kind implements river.JobArgs.
func (Alarm) Kind() string { return "alarm" }

// Listener hears an alarm, at a time by the database's clock. An error has it ring again.
type Listener func(ctx context.Context, alarm Alarm, now time.Time) error

// errNotYet has an alarm ring again, with nothing wrong.
var errNotYet = errors.New("it is too early")

// SetAlarm takes effect with the transaction.
func (t *Tx) SetAlarm(a Alarm) {
	a.At = a.At.UTC()
	t.inner.writes.setTimer(a, string(a.For), a.At)
}

// ClearAlarm removes the job, unless it is being worked.
func (t *Tx) ClearAlarm(a Alarm) {
	a.At = a.At.UTC()
	t.inner.writes.clearTimer(a, string(a.For), a.At)
}

func (e *Engine) workAlarm(ctx context.Context, job *river.Job[Alarm]) error {
	defer e.hold(job.ID)()
	fetched := time.Now()
	_, err := patiently(ctx, func() (any, error) {
		return nil, e.listeners[job.Args.For](ctx, job.Args, job.AttemptedAt.Add(time.Since(fetched)))
	})
	if err == nil {
		return nil
	}
	if ctx.Err() == nil && !errors.Is(err, errStopped) && !errors.Is(err, errNotYet) {
		slog.Error("work an alarm", "for", job.Args.For, "workflow", job.Args.Workflow, "error", err)
	}
	// A snooze isn't counted, so River never gives up on the job. A trigger has no other.
	return river.JobSnooze(5 * time.Second)
}

package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
)

// Args is what a job carries. It is stored as JSON, together with its kind, so neither may change once it is released.
type Args interface {
	// Kind names the kind of job. It is called on the zero value too.
	Kind() string
}

// Job is a job that this server has fetched.
type Job[A Args] struct {
	// ID is for Writes.Finish.
	ID   int64
	Args A
	// Repeat is set if the job has been fetched before, and its Work returned an error.
	Repeat bool
	// FetchedAt is by the database's clock.
	FetchedAt time.Time
}

// Handler is all that the queue needs for one kind of job. Both functions are required.
type Handler[A Args] struct {
	// Work does the job. Its context ends when a drain has run out of time.
	// After an error, which is logged, the job is fetched again later or, if it was handed off, goes to Recover.
	Work func(context.Context, Job[A]) error
	// Recover is called for a job whose server died at some point of Work. The job is then discarded, so Recover must
	// finish it, report it as lost or write it again. It may be called more than once, and on any server.
	Recover func(context.Context, A) error
}

// recoverer is a Handler's Recover, for arguments that are still JSON.
type recoverer func(ctx context.Context, args []byte) error

// runner is a Handler's Work, for a job that was handed off at a time.
type runner func(ctx context.Context, id int64, args Args, at time.Time) error

// Register has the queue work a kind of job. It panics if the handler is incomplete, or if the kind already has one.
func Register[A Args](q *Queue, handler Handler[A]) {
	var zero A
	kind := zero.Kind()
	if handler.Work == nil || handler.Recover == nil {
		panic(fmt.Sprintf("queue: the job kind %q needs both Work and Recover", kind))
	}
	river.AddWorker(q.riverWorkers, river.WorkFunc(func(ctx context.Context, job *river.Job[A]) error {
		q.working.Store(job.ID, rowExists)
		defer q.freeFetched(job.ID)
		defer q.working.Delete(job.ID)
		err := handler.Work(ctx, Job[A]{ID: job.ID, Args: job.Args, Repeat: job.Attempt > 1, FetchedAt: *job.AttemptedAt})
		return errorForRiver(kind, err)
	}))
	q.runners[kind] = func(ctx context.Context, id int64, args Args, at time.Time) error {
		return handler.Work(ctx, Job[A]{ID: id, Args: args.(A), FetchedAt: at})
	}
	q.recoverers[kind] = func(ctx context.Context, encoded []byte) error {
		var args A
		if err := json.Unmarshal(encoded, &args); err != nil {
			return fmt.Errorf("decode the arguments: %w", err)
		}
		return handler.Recover(ctx, args)
	}
}

// Snooze returns an error for Work that has the job fetched again after a pause.
// That isn't logged and doesn't count as a failure, so River never gives up on the job.
func Snooze(pause time.Duration) error { return river.JobSnooze(pause) }

func errorForRiver(kind string, err error) error {
	if err == nil {
		return nil
	}
	if _, snoozed := errors.AsType[*river.JobSnoozeError](err); snoozed {
		return err
	}
	slog.Error("work a job", "kind", kind, "error", err)
	// The cause is hidden, since River doesn't count a try that ends with a cancellation, and Job.Repeat relies on the count.
	return errors.New(err.Error())
}

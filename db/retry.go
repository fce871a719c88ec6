package db

import (
	"context"
	"log/slog"
	"time"

	"millrace/app/adapter/background"
)

const (
	firstRetryPause = 20 * time.Millisecond
	maxRetryPause   = time.Second
	// retriesBeforeWarning takes about a minute.
	retriesBeforeWarning = 60
)

// RetryTransient repeats a call for as long as it fails because of the database's condition, or until ctx ends.
// The call must be safe to repeat.
func RetryTransient[T any](ctx context.Context, call func() (T, error)) (T, error) {
	pause := firstRetryPause
	for tries := 1; ; tries++ {
		result, err := call()
		if err == nil || !IsTransient(err) {
			return result, err
		}
		if !background.Sleep(ctx, pause) {
			return result, err
		}
		if tries == retriesBeforeWarning {
			slog.Warn("a step is still waiting for the database", "error", err)
		}
		pause = min(2*pause, maxRetryPause)
	}
}

// RetryTransientExec is RetryTransient for a call that has no result.
func RetryTransientExec(ctx context.Context, call func() error) error {
	_, err := RetryTransient(ctx, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

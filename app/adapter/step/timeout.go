package step

import (
	"context"
	"sync"
	"time"
)

// timeout is a context that ends when an attempt's time is used up. Its clock can be stopped, which moves the deadline.
type timeout struct {
	context.Context
	timer *time.Timer
	began time.Time
	limit time.Duration

	mu sync.Mutex
	// stops counts those who have the clock stopped, since stoppedAt.
	stops     int
	stoppedAt time.Time
	// stoppedFor is the length of the stops that are over.
	stoppedFor time.Duration
}

func withTimeout(parent context.Context, limit time.Duration, cause error) (t *timeout, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	t = &timeout{Context: ctx, began: time.Now(), limit: limit, timer: time.AfterFunc(limit, func() { cancel(cause) })}
	if limit <= 0 {
		cancel(cause)
	}
	return t, func() {
		t.timer.Stop()
		cancel(nil)
	}
}

// Deadline implements context.Context.
func (t *timeout) Deadline() (time.Time, bool) {
	own := t.began.Add(t.limit + t.waited())
	if inherited, ok := t.Context.Deadline(); ok && inherited.Before(own) {
		return inherited, true
	}
	return own, true
}

// waited returns for how long the clock has been stopped.
func (t *timeout) waited() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stops > 0 {
		return t.stoppedFor + time.Since(t.stoppedAt)
	}
	return t.stoppedFor
}

// used returns for how long the clock has run.
func (t *timeout) used() time.Duration { return time.Since(t.began) - t.waited() }

// stopClock may be called by several at once. The clock runs again when all have restarted it.
func (t *timeout) stopClock() (restart func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stops++
	if t.stops == 1 {
		t.stoppedAt = time.Now()
		t.timer.Stop()
	}
	return t.restartClock
}

func (t *timeout) restartClock() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stops--
	if t.stops > 0 || t.Err() != nil {
		return
	}
	t.stoppedFor += time.Since(t.stoppedAt)
	t.timer.Reset(time.Until(t.began.Add(t.limit + t.stoppedFor)))
}

package live

import (
	"context"
	"time"
)

// Waiter lets requests wait for a change, and lets go of them when the server begins to stop.
type Waiter struct {
	Hub *Hub
	// Stopping is closed when the server begins to stop.
	Stopping <-chan struct{}
}

// Until calls done at once, and again at each signal of the topic. It returns nil when done reports true,
// when the time is up or when the server is stopping, so the caller has to read the state again.
func (w Waiter) Until(ctx context.Context, topic Topic, limit time.Duration, done func() (bool, error)) error {
	signalled, stop := w.Hub.Watch(topic)
	defer stop()
	deadline := time.After(limit)
	for {
		if isDone, err := done(); err != nil || isDone {
			return err
		}
		select {
		case <-signalled:
		case <-deadline:
			return nil
		case <-w.Stopping:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

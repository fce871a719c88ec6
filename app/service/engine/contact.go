package engine

import (
	"context"
	"errors"
	"sync"
)

// contact follows whether the database answers at all. One that refuses fails a
// call at once; one that is frozen or cut off would keep its callers for minutes.
type contact struct {
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
	missed int
}

// note hears how each heartbeat went. A lease's worth of silence ends the contact, and any answer renews it.
func (c *contact) note(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !errors.Is(err, context.DeadlineExceeded) {
		if c.missed = 0; c.ctx == nil || c.ctx.Err() != nil {
			c.ctx, c.cancel = context.WithCancel(context.Background())
		}
	} else if c.missed++; c.missed >= 2 {
		c.cancel()
	}
}

// WhileInContact returns a context that also ends when the database has fallen silent.
func (e *Engine) WhileInContact(ctx context.Context) (context.Context, func()) {
	e.contact.mu.Lock()
	defer e.contact.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(e.contact.ctx, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

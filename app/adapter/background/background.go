// Package background runs the loops that last as long as a service does.
package background

import (
	"context"
	"sync"
	"time"

	"millrace/app/adapter/panics"
)

// Group is a set of loops that stop together.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc
	loops  sync.WaitGroup
}

// NewGroup returns a group that has no loops yet.
func NewGroup() *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel}
}

// Context returns a context that ends when Stop is called.
func (g *Group) Context() context.Context { return g.ctx }

// Go runs a loop, and starts it again after a panic. The loop must return when its context ends.
// The name says in the log which loop panicked.
func (g *Group) Go(name string, loop func(context.Context)) {
	g.loops.Go(func() {
		panics.Restart(g.ctx, name, func() { loop(g.ctx) })
	})
}

// Stop ends the loops' context, and waits for them to return.
func (g *Group) Stop() {
	g.cancel()
	g.loops.Wait()
}

// Sleep waits for d, and returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

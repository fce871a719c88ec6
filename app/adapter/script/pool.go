package script

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/script/interpreter"
)

// pool has a number of places, each for one helper at work. Owners that wait take turns, and none gets the last
// place beside its others. So one workflow's endless loops never hold up another workflow.
type pool struct {
	size     int
	idleTime time.Duration

	mu sync.Mutex
	// taken counts the places in use, and held counts them by owner.
	taken int
	held  map[string]int
	// lines has a line for each owner that waits. The one whose turn is next comes first.
	lines []*line
	// idle lists the helpers without work, with the latest last.
	idle []*helper
}

// line is one owner's waiters, oldest first. Closing a channel grants it a place.
type line struct {
	owner   string
	waiters []chan struct{}
}

func newPool(size int, idleTime time.Duration) *pool {
	return &pool{size: size, idleTime: idleTime, held: map[string]int{}}
}

// call has a helper answer a request. The wait for a place doesn't count toward a step's timeout.
func (p *pool) call(ctx context.Context, owner string, request interpreter.Request) (interpreter.Reply, error) {
	restartClock := memory.StopClock(ctx)
	if err := p.acquire(ctx, owner); err != nil {
		restartClock()
		return interpreter.Reply{}, err
	}
	defer p.release(owner)
	h, err := p.takeHelper()
	restartClock()
	if err != nil {
		return interpreter.Reply{}, fmt.Errorf("start a process for the code: %w", err)
	}

	reply, err := h.call(ctx, request)
	if err != nil || reply.Spent {
		h.stop()
		return reply, err
	}
	p.keep(h)
	return reply, nil
}

func (p *pool) acquire(ctx context.Context, owner string) error {
	granted := make(chan struct{})
	p.mu.Lock()
	at := slices.IndexFunc(p.lines, func(l *line) bool { return l.owner == owner })
	if at < 0 {
		at = len(p.lines)
		p.lines = append(p.lines, &line{owner: owner})
	}
	own := p.lines[at]
	own.waiters = append(own.waiters, granted)
	p.grant()
	p.mu.Unlock()

	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	if !p.leave(own, granted) {
		p.release(owner)
	}
	return context.Cause(ctx)
}

// leave takes a waiter out of its line. It reports false if the waiter has been granted a place meanwhile.
func (p *pool) leave(own *line, waiter chan struct{}) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.Index(own.waiters, waiter)
	if at < 0 {
		return false
	}
	own.waiters = slices.Delete(own.waiters, at, at+1)
	p.lines = slices.DeleteFunc(p.lines, func(l *line) bool { return len(l.waiters) == 0 })
	return true
}

func (p *pool) release(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken--
	p.held[owner]--
	if p.held[owner] == 0 {
		delete(p.held, owner)
	}
	p.grant()
}

// grant gives out the free places. The caller holds the lock.
func (p *pool) grant() {
	for p.taken < p.size {
		isLastPlace := p.taken == p.size-1
		at := slices.IndexFunc(p.lines, func(l *line) bool { return !isLastPlace || p.held[l.owner] == 0 })
		if at < 0 {
			return
		}
		next := p.lines[at]
		p.taken++
		p.held[next.owner]++
		close(next.waiters[0])
		next.waiters = next.waiters[1:]
		p.lines = slices.Delete(p.lines, at, at+1)
		if len(next.waiters) > 0 {
			p.lines = append(p.lines, next)
		}
	}
}

// takeHelper returns the helper that worked last, so that the others can end, or else starts one.
func (p *pool) takeHelper() (*helper, error) {
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, (*helper).hasExited)
	if len(p.idle) == 0 {
		p.mu.Unlock()
		return startHelper()
	}
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	h := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	h.idleTimer.Stop()
	return h, nil
}

// keep puts a helper in the idle list, until it is taken or its time is up.
func (p *pool) keep(h *helper) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, h)
	h.idleTimer = time.AfterFunc(p.idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if at := slices.Index(p.idle, h); at >= 0 {
			p.idle = slices.Delete(p.idle, at, at+1)
			go h.stop()
		}
	})
}

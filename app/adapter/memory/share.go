package memory

import (
	"context"
	"slices"
	"sync/atomic"
)

const (
	// Small is the size up to which a text is not counted, and so never waits.
	Small = 64 << 10
	// Large is the size from which a text has to leave room for others.
	Large = 1 << 20
	// copies is how many times its size a text takes: it is read, encoded, and sent on.
	copies = 3
)

// The states of an account.
const (
	unused int32 = iota
	inUse
	closed
)

// account is what one piece of work holds, in its share and the parts of that.
type account struct {
	budget *Budget
	lane   Lane
	// state lets work that has taken nothing end without the budget's lock.
	state atomic.Int32

	bytes     int
	onRelease []func()
}

// open reports false if the work has ended.
func (a *account) open() bool {
	a.state.CompareAndSwap(unused, inUse)
	return a.state.Load() == inUse
}

func (a *account) holds() bool { return a.bytes > 0 || len(a.onRelease) > 0 }

func (a *account) release() {
	if a.state.Swap(closed) != inUse {
		return
	}
	b := a.budget
	b.mu.Lock()
	b.used -= a.bytes
	a.bytes = 0
	callbacks := a.onRelease
	b.grant()
	b.mu.Unlock()
	for _, callback := range callbacks {
		callback()
	}
}

// share is bytes that are given back together.
type share struct {
	account *account
	bytes   int
	ended   bool
}

func (s *share) hasEnded() bool { return s.ended || s.account.state.Load() == closed }

func (s *share) add(bytes int) {
	s.bytes += bytes
	s.account.bytes += bytes
	s.account.budget.used += bytes
}

// change calls f under the budget's lock, unless the work has ended, and then serves the waiters.
func (s *share) change(f func()) {
	if s == nil {
		return
	}
	b := s.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.ended || !s.account.open() {
		return
	}
	f()
	b.grant()
}

// shareKey is the context key of the work's *share.
type shareKey struct{}

// shareOf returns nil for work that has no share. Such work is not counted.
func shareOf(ctx context.Context) *share {
	s, _ := ctx.Value(shareKey{}).(*share)
	return s
}

// WithShare returns a context for one piece of work. Its release gives back all that the work has taken.
func (b *Budget) WithShare(ctx context.Context, lane Lane) (_ context.Context, release func()) {
	a := &account{budget: b, lane: lane}
	return context.WithValue(ctx, shareKey{}, &share{account: a}), a.release
}

// WithPart returns a context for a part of the work, whose bytes can be given back before the rest.
func WithPart(ctx context.Context) (_ context.Context, release func()) {
	whole := shareOf(ctx)
	if whole == nil {
		return ctx, func() {}
	}
	part := &share{account: whole.account}
	return context.WithValue(ctx, shareKey{}, part), func() {
		if part.account.state.Load() == unused {
			return
		}
		part.change(func() {
			part.add(-part.bytes)
			part.ended = true
		})
	}
}

// TakeForText is Take for a text of that size and its copies. It does nothing for a small one.
func TakeForText(ctx context.Context, size int) error {
	if size <= Small {
		return nil
	}
	return Take(ctx, copies*size)
}

// Take waits until the work may hold so many bytes more. It fails only if ctx ends. The caller must
// hold nothing that other work needs in order to end, such as a transaction or a parse slot.
func Take(ctx context.Context, bytes int) error {
	s := shareOf(ctx)
	var w *waiter
	s.change(func() {
		w = &waiter{share: s, bytes: bytes, granted: make(chan struct{})}
		s.account.budget.waiters = append(s.account.budget.waiters, w)
	})
	if w == nil {
		return nil
	}
	select {
	case <-w.granted:
		return nil
	default:
		return w.wait(ctx)
	}
}

func (w *waiter) wait(ctx context.Context) error {
	restart := StopClock(ctx)
	defer restart()
	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	b := w.share.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiters = slices.DeleteFunc(b.waiters, func(other *waiter) bool { return other == w })
	return ctx.Err()
}

// clockKey is the context key of the work's stopFunc.
type clockKey struct{}

type stopFunc = func() (restart func())

// WithClock returns a context in which each wait for bytes stops a clock, such as that of a timeout.
func WithClock(ctx context.Context, stop stopFunc) context.Context {
	return context.WithValue(ctx, clockKey{}, stop)
}

// TryTake takes the bytes only if there is room for them now, and reports whether it did.
func TryTake(ctx context.Context, bytes int) bool {
	s := shareOf(ctx)
	taken := false
	s.change(func() {
		taken = s.account.budget.fits(s.account, bytes)
		if taken {
			s.add(bytes)
		}
	})
	return taken
}

// Correct adds to what the work has taken, or subtracts from it, once a value's true size is known. It never waits.
func Correct(ctx context.Context, bytes int) {
	s := shareOf(ctx)
	s.change(func() { s.add(bytes) })
}

// GiveBack returns the bytes that the work has taken so far. It is for work that has dropped its values and will wait.
func GiveBack(ctx context.Context) {
	s := shareOf(ctx)
	if Holds(ctx) {
		s.change(func() { s.add(-s.bytes) })
	}
}

// OnRelease calls f when the work ends, or at once if it has no share. Until then, the work counts as holding bytes.
func OnRelease(ctx context.Context, f func()) {
	s := shareOf(ctx)
	kept := false
	s.change(func() {
		s.account.onRelease = append(s.account.onRelease, f)
		kept = true
	})
	if !kept {
		f()
	}
}

// Holds reports whether the work holds bytes. If it does, it may wait only for its own Take, and not for another's.
func Holds(ctx context.Context) bool {
	s := shareOf(ctx)
	if s == nil || s.account.state.Load() != inUse {
		return false
	}
	s.account.budget.mu.Lock()
	defer s.account.budget.mu.Unlock()
	return s.account.holds()
}

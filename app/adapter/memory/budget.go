// Package memory bounds how much a server holds of large values: replies, requests' bodies and stored outputs.
//
// Each piece of work has a share of one Budget, which travels in its context. It takes bytes before it reads
// a value, waits if there are none, and gives them back when it ends. Small values are not counted at all.
//
// Work that holds bytes may need more, so a strict limit could leave everybody waiting for everybody. Therefore one
// share of each Lane may overdraw the budget. That share never waits, so it ends, and the next in line takes its place.
package memory

import (
	"slices"
	"sync"
)

// Lane is a kind of work. Work may wait for that of another lane, as a step does that calls this server's own API.
type Lane int

// The lanes.
const (
	Attempts Lane = iota
	Requests
	// Cache is for values that several attempts share.
	Cache
	laneCount
)

// Budget is the bytes that a server's large values may take together.
type Budget struct {
	limit int

	// mu also guards the budget's accounts and shares.
	mu   sync.Mutex
	used int
	// waiters are in the order of their arrival.
	waiters   []*waiter
	overdrawn [laneCount]*account
}

// waiter is a call of Take that has no bytes yet.
type waiter struct {
	share   *share
	bytes   int
	granted chan struct{}
}

// NewBudget returns a budget of so many bytes.
func NewBudget(limit int) *Budget { return &Budget{limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int { return b.limit }

// Usage returns how many bytes are taken, and how many calls are waiting for some.
func (b *Budget) Usage() (bytes, waiting int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used, len(b.waiters)
}

// admissionLimit is how far new work on large values may fill the budget.
// The rest is kept for work that has begun and needs more, and for values of medium size.
func (b *Budget) admissionLimit() int { return b.limit / 4 * 3 }

func (b *Budget) fits(a *account, bytes int) bool {
	if a.holds() || bytes < copies*Large {
		return b.used+bytes <= b.limit
	}
	return b.used+bytes <= b.admissionLimit()
}

// grant gives bytes to the waiters that can have them. Work that has begun comes first, since its end frees the most.
func (b *Budget) grant() {
	for lane, a := range b.overdrawn {
		if a != nil && (a.bytes == 0 || b.used <= b.admissionLimit()) {
			b.overdrawn[lane] = nil
		}
	}
	b.waiters = slices.DeleteFunc(b.waiters, func(w *waiter) bool { return w.share.account.holds() && b.grantTo(w) })
	b.waiters = slices.DeleteFunc(b.waiters, b.grantTo)
}

// grantTo reports whether the wait is over.
func (b *Budget) grantTo(w *waiter) bool {
	a := w.share.account
	if w.share.hasEnded() {
		close(w.granted)
		return true
	}
	if !b.fits(a, w.bytes) {
		if other := b.overdrawn[a.lane]; other != nil && other != a {
			return false
		}
		b.overdrawn[a.lane] = a
	}
	w.share.add(w.bytes)
	close(w.granted)
	return true
}

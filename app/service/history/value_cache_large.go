package history

import (
	"context"
	"sync"
	"time"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/panics"
	"millrace/app/core/value"
)

const (
	// parseFactor is how many times its text's size is taken for a value, until it has been parsed and measured.
	parseFactor = 5
	// While others wait for memory, a value goes once it has not been used for contendedIdle, or has had its turn.
	// A turn is long beside the time that parsing takes, so taking turns costs little.
	contendedIdle = time.Second
	contendedTurn = 20 * time.Second
	evictionCheck = 100 * time.Millisecond
)

// largeValues keeps large values parsed, within the server's memory budget. A value that doesn't fit waits for room.
// It doesn't push out one that is in use, which would have both parsed again for every item of their loops.
type largeValues struct {
	budget *memory.Budget

	// mu also guards the entries' admitted, users and lastUsed.
	mu      sync.Mutex
	entries map[valueKey]*largeValue
}

type largeValue struct {
	// loaded is closed once value or err is set.
	loaded chan struct{}
	value  any
	err    error
	// abandon ends the wait for memory, and the reading.
	abandon func()

	// admitted is set once the value has its memory.
	admitted bool
	users    int
	lastUsed time.Time
}

// get returns a value, whose memory then stays taken at least until the caller's share is released.
func (c *largeValues) get(ctx context.Context, key valueKey, size int, read readFunc) (any, error) {
	entry := c.use(key, size, read, !memory.Holds(ctx))
	if entry == nil {
		// The cache may be waiting for the very bytes that the caller holds, so the caller reads a copy of its own.
		if err := memory.Take(ctx, parseFactor*size); err != nil {
			return nil, err
		}
		loaded, err := loadValue(ctx, read)
		return loaded.value, err
	}
	leave := func() { c.leave(key, entry) }
	select {
	case <-entry.loaded:
		memory.OnRelease(ctx, leave)
		return entry.value, entry.err
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}

// use adds a user to a value's entry, which it makes if need be. It returns nil if that would mean a wait for memory,
// and the caller may not wait.
func (c *largeValues) use(key valueKey, size int, read readFunc, mayWait bool) *largeValue {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[key]; entry != nil {
		if !entry.admitted && !mayWait {
			return nil
		}
		entry.users++
		return entry
	}

	ctx, release := c.budget.WithShare(context.Background(), memory.Cache)
	admitted := memory.TryTake(ctx, parseFactor*size)
	if !admitted && !mayWait {
		release()
		return nil
	}
	ctx, abandon := context.WithCancel(ctx)
	entry := &largeValue{loaded: make(chan struct{}), abandon: abandon, admitted: admitted, users: 1}
	c.entries[key] = entry
	panics.Go("keep a run's data", func() {
		defer release()
		defer abandon()
		entry.value, entry.err = c.load(ctx, entry, size, read)
		if entry.err != nil {
			c.remove(key, entry)
			close(entry.loaded)
			return
		}
		close(entry.loaded)
		c.keep(key, entry)
	})
	return entry
}

func (c *largeValues) load(ctx context.Context, entry *largeValue, size int, read readFunc) (any, error) {
	if !memory.Holds(ctx) {
		if err := memory.Take(ctx, parseFactor*size); err != nil {
			return nil, err
		}
		c.mu.Lock()
		entry.admitted = true
		c.mu.Unlock()
	}
	loaded, err := loadValue(ctx, read)
	memory.Correct(ctx, value.Footprint(loaded.value)-parseFactor*size)
	return loaded.value, err
}

// keep returns once an entry has been evicted, and its last user has left.
func (c *largeValues) keep(key valueKey, entry *largeValue) {
	loadedAt := time.Now()
	for {
		time.Sleep(evictionCheck)
		_, waiting := c.budget.Usage()
		_, idle := c.activity(entry)
		if idle > valueCacheIdle || waiting > 0 && (idle > contendedIdle || time.Since(loadedAt) > contendedTurn) {
			break
		}
	}
	c.remove(key, entry)
	for users, _ := c.activity(entry); users > 0; users, _ = c.activity(entry) {
		time.Sleep(evictionCheck)
	}
}

// activity returns how many use an entry, and for how long nobody has.
func (c *largeValues) activity(entry *largeValue) (users int, idle time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.users > 0 {
		return entry.users, 0
	}
	return 0, time.Since(entry.lastUsed)
}

func (c *largeValues) leave(key valueKey, entry *largeValue) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry.users--
	entry.lastUsed = time.Now()
	select {
	case <-entry.loaded:
	default:
		if entry.users == 0 {
			entry.abandon()
			c.removeLocked(key, entry)
		}
	}
}

func (c *largeValues) remove(key valueKey, entry *largeValue) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(key, entry)
}

func (c *largeValues) removeLocked(key valueKey, entry *largeValue) {
	if c.entries[key] == entry {
		delete(c.entries, key)
	}
}

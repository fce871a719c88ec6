package engine

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/panics"
	"millrace/app/core/value"
)

const (
	// A value up to this size comes with the query that finds it, and is parsed each time.
	smallValue = 4 << 10
	cacheBytes = 48 << 20
	cacheIdle  = 10 * time.Second
)

// valueKey names something of a run's: its inputs, a visit's output, one revision of its state.
type valueKey struct {
	run    uuid.UUID
	kind   string
	number int
}

// valueCache keeps large values parsed, so that each item of a foreach doesn't read
// the whole list's source again, nor each of many parallel steps the state of them all.
type valueCache struct {
	mu      sync.Mutex
	entries map[valueKey]*cacheEntry
	bytes   int
}

type cacheEntry struct {
	// loaded is closed once value and err are set. It is nil for an entry that came from put.
	loaded chan struct{}
	value  any
	err    error
	size   int
	expiry *time.Timer
}

// cached reads and parses a value once for all who want it meanwhile. The load is the engine's own and not its first
// caller's: that may be a page whose reader goes away, while a step waits for the same value.
func (e *Engine) cached(
	ctx context.Context, key valueKey, read func(context.Context) (string, error), parse func(value.JSON) (any, error),
) (any, error) {
	return e.values.get(ctx, key, func() (string, error) { return read(e.life) }, parse)
}

// get returns when the value is there or ctx ends. The load goes on in either case.
func (c *valueCache) get(ctx context.Context, key valueKey, read func() (string, error), parse func(value.JSON) (any, error)) (any, error) {
	c.mu.Lock()
	entry := c.entries[key]
	if entry == nil {
		entry = c.add(key)
		entry.loaded = make(chan struct{})
		go c.load(key, entry, read, parse)
	}
	entry.expiry.Reset(cacheIdle)
	c.mu.Unlock()
	select {
	case <-entry.loaded:
		return entry.value, entry.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *valueCache) load(key valueKey, entry *cacheEntry, read func() (string, error), parse func(value.JSON) (any, error)) {
	defer close(entry.loaded)
	entry.err = panics.Catch("load a run's data", func() error {
		text, err := read()
		if err != nil {
			return err
		}
		c.account(key, entry, len(text))
		defer value.AcquireParseSlot(len(text))()
		entry.value, err = parse(value.JSON(text))
		return err
	})
	if entry.err != nil {
		c.remove(key, entry)
	}
}

// peek never waits. It returns nil unless the value came from put.
func (c *valueCache) peek(key valueKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[key]; entry != nil && entry.loaded == nil {
		return entry.value
	}
	return nil
}

// put sets a value in place of any other, for peek alone.
func (c *valueCache) put(key valueKey, v any, size int) {
	c.mu.Lock()
	if old := c.entries[key]; old != nil {
		c.drop(key, old)
	}
	entry := c.add(key)
	entry.value = v
	c.mu.Unlock()
	c.account(key, entry, size)
}

func (c *valueCache) forget(key valueKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[key]; entry != nil {
		c.drop(key, entry)
	}
}

func (c *valueCache) add(key valueKey) *cacheEntry {
	entry := &cacheEntry{}
	entry.expiry = time.AfterFunc(cacheIdle, func() { c.remove(key, entry) })
	if c.entries == nil {
		c.entries = map[valueKey]*cacheEntry{}
	}
	c.entries[key] = entry
	return entry
}

// account makes room by evicting in the map's order, which is random.
func (c *valueCache) account(key valueKey, entry *cacheEntry, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] != entry {
		return
	}
	entry.size, c.bytes = size, c.bytes+size
	for other, evicted := range c.entries {
		if c.bytes <= cacheBytes {
			return
		}
		if other != key {
			c.drop(other, evicted)
		}
	}
}

func (c *valueCache) remove(key valueKey, entry *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == entry {
		c.drop(key, entry)
	}
}

func (c *valueCache) drop(key valueKey, entry *cacheEntry) {
	entry.expiry.Stop()
	c.bytes -= entry.size
	delete(c.entries, key)
}

package engine

import (
	"sync"
	"time"

	"github.com/google/uuid"

	"millrace/app/value"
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
	entries map[valueKey]*cached
	bytes   int
}

type cached struct {
	load func() (any, error)
	// known is the value, if it was given rather than read.
	known  any
	size   int
	expiry *time.Timer
}

func (c *valueCache) get(key valueKey, read func() (string, error), parse func(value.JSON) (any, error)) (any, error) {
	c.mu.Lock()
	entry := c.entries[key]
	if entry == nil {
		entry = c.add(key)
		entry.load = sync.OnceValues(func() (any, error) {
			text, err := read()
			if err != nil {
				return nil, err
			}
			c.account(key, entry, len(text))
			defer value.MakeRoom(len(text))()
			return parse(value.JSON(text))
		})
	}
	entry.expiry.Reset(cacheIdle)
	c.mu.Unlock()
	v, err := entry.load()
	if err != nil {
		c.remove(key, entry)
	}
	return v, err
}

// peek never waits. It returns nil unless the value came from put.
func (c *valueCache) peek(key valueKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[key]; entry != nil {
		return entry.known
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
	entry.known = v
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

func (c *valueCache) add(key valueKey) *cached {
	entry := &cached{}
	entry.expiry = time.AfterFunc(cacheIdle, func() { c.remove(key, entry) })
	if c.entries == nil {
		c.entries = map[valueKey]*cached{}
	}
	c.entries[key] = entry
	return entry
}

// account makes room by evicting in the map's order, which is random.
func (c *valueCache) account(key valueKey, entry *cached, size int) {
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

func (c *valueCache) remove(key valueKey, entry *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == entry {
		c.drop(key, entry)
	}
}

func (c *valueCache) drop(key valueKey, entry *cached) {
	entry.expiry.Stop()
	c.bytes -= entry.size
	delete(c.entries, key)
}

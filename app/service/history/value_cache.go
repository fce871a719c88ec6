package history

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/panics"
	"millrace/app/core/value"
)

const (
	// SmallValue is the size up to which a value comes with the query that finds it, and is parsed each time.
	SmallValue = 4 << 10
	// valueCacheShare is the fraction of the memory budget that the texts of the values which aren't large may add up to.
	valueCacheShare = 16
	maxCachedSizes  = 10_000
	valueCacheIdle  = 10 * time.Second
)

// valueKey names one of a run's values that never change, such as its inputs or a visit's output.
type valueKey struct {
	run   uuid.UUID
	kind  string
	visit int
}

type cachedValue struct {
	value any
	bytes int
}

// readFunc reads a value's text.
type readFunc func(context.Context) (string, error)

// valueCache keeps values parsed, so that each item of a foreach doesn't read the whole list's source again.
type valueCache struct {
	entries *otter.Cache[valueKey, cachedValue]
	large   *largeValues
	sizes   *otter.Cache[valueKey, int]
}

func newValueCache(budget *memory.Budget) valueCache {
	return valueCache{
		entries: otter.Must(&otter.Options[valueKey, cachedValue]{
			MaximumWeight:    uint64(max(budget.Limit()/valueCacheShare, 4*memory.Large)),
			Weigher:          func(_ valueKey, v cachedValue) uint32 { return uint32(max(v.bytes, 1)) },
			ExpiryCalculator: otter.ExpiryAccessing[valueKey, cachedValue](valueCacheIdle),
		}),
		large: &largeValues{budget: budget, entries: map[valueKey]*largeValue{}},
		sizes: otter.Must(&otter.Options[valueKey, int]{MaximumSize: maxCachedSizes}),
	}
}

// get reads and parses a value of that size once for all who want it meanwhile, so none of them may change it.
// If the caller who is reading goes away, as a page's may, the others still get it.
func (c valueCache) get(ctx context.Context, key valueKey, size int, read readFunc) (any, error) {
	if size >= memory.Large {
		return c.large.get(ctx, key, size, read)
	}
	if err := memory.TakeForText(ctx, size); err != nil {
		return nil, err
	}
	load := func(ctx context.Context, _ valueKey) (cachedValue, error) { return loadValue(ctx, read) }
	cached, err := c.entries.Get(ctx, key, otter.LoaderFunc[valueKey, cachedValue](load))
	return cached.value, err
}

// measureAndGet is get for a value whose size is not known yet.
func (c valueCache) measureAndGet(
	ctx context.Context, key valueKey, measure func(context.Context) (int, error), read readFunc,
) (any, error) {
	size, found := c.sizes.GetIfPresent(key)
	if !found {
		var err error
		size, err = measure(ctx)
		if err != nil {
			return nil, err
		}
		c.sizes.Set(key, size)
	}
	return c.get(ctx, key, size, read)
}

func loadValue(ctx context.Context, read readFunc) (cachedValue, error) {
	text, err := read(ctx)
	if err != nil {
		return cachedValue{}, err
	}
	defer value.AcquireParseSlot(len(text))()
	loaded := cachedValue{bytes: len(text)}
	err = panics.Catch("parse a run's data", func() (err error) {
		loaded.value, err = value.JSON(text).Value()
		return err
	})
	return loaded, err
}

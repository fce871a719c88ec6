package history

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"millrace/app/adapter/panics"
	"millrace/app/core/value"
)

const (
	// SmallValue is the size up to which a value comes with the query that finds it, and is parsed each time.
	SmallValue = 4 << 10
	// valueCacheBytes counts the values' texts. Parsed, they take about ten times as much.
	valueCacheBytes = 48 << 20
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

// valueCache keeps large values parsed, so that each item of a foreach doesn't read the whole list's source again.
type valueCache struct {
	entries *otter.Cache[valueKey, cachedValue]
}

func newValueCache() valueCache {
	return valueCache{entries: otter.Must(&otter.Options[valueKey, cachedValue]{
		MaximumWeight:    valueCacheBytes,
		Weigher:          func(_ valueKey, v cachedValue) uint32 { return uint32(max(v.bytes, 1)) },
		ExpiryCalculator: otter.ExpiryAccessing[valueKey, cachedValue](valueCacheIdle),
	})}
}

// get reads and parses a value once for all who want it meanwhile, so none of them may change it.
// If the caller who is reading goes away, as a page's may, one of the others reads it again.
func (c valueCache) get(ctx context.Context, key valueKey, read func(context.Context) (string, error)) (any, error) {
	load := func(ctx context.Context, _ valueKey) (cachedValue, error) {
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
	cached, err := c.entries.Get(ctx, key, otter.LoaderFunc[valueKey, cachedValue](load))
	return cached.value, err
}

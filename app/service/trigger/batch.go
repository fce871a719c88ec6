package trigger

import (
	"context"
	"sync"
	"time"

	"millrace/app/adapter/panics"
	"millrace/db"
)

const (
	maxBatch     = 500
	batchTimeout = time.Minute
)

// batcher writes together whatever arrived while its last write was under way. It never waits for more.
type batcher[T any] struct {
	do func(context.Context, []T) error

	mu      sync.Mutex
	busy    bool
	items   []T
	answers []chan error
}

// submit returns once the item has been written.
func (b *batcher[T]) submit(item T) error {
	answer := make(chan error, 1)
	b.mu.Lock()
	if b.items, b.answers = append(b.items, item), append(b.answers, answer); !b.busy {
		b.busy = true
		go b.drain()
	}
	b.mu.Unlock()
	return <-answer
}

func (b *batcher[T]) drain() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.items) > 0 {
		size := min(len(b.items), maxBatch)
		items, answers := b.items[:size], b.answers[:size]
		b.items, b.answers = b.items[size:], b.answers[size:]
		b.mu.Unlock()
		b.write(items, answers)
		b.mu.Lock()
	}
	b.busy, b.items, b.answers = false, nil, nil
}

// write halves a batch that is refused, so that what can't be written fails alone.
func (b *batcher[T]) write(items []T, answers []chan error) {
	ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
	defer cancel()
	err := panics.Catch("write a batch", func() error { return b.do(ctx, items) })
	if half := len(items) / 2; err != nil && half > 0 && !db.IsTransient(err) {
		b.write(items[:half], answers[:half])
		b.write(items[half:], answers[half:])
		return
	}
	for _, answer := range answers {
		answer <- err
	}
}

package value

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"
)

// largeText is the size in bytes from which parsing a text takes a slot.
const largeText = 1 << 20

// parseSlots bounds how many large texts are worked on at once. A value takes about ten times its text's size in
// memory, so having more of them than cores would only use more memory. They get half the cores, and leave the rest.
var parseSlots = semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2)))

// AcquireParseSlot waits until a text of that size may be parsed. Until it calls release, the caller must
// wait for nothing else, and so must not be in a transaction.
func AcquireParseSlot(bytes int) (release func()) {
	if bytes < largeText {
		return func() {}
	}
	_ = parseSlots.Acquire(context.Background(), 1) // It fails only if its context ends.
	return func() { parseSlots.Release(1) }
}

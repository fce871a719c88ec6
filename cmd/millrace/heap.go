package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"millrace/app/adapter/background"
)

const (
	megabyte = 1 << 20
	// ballastMegabytes is added to the live heap, which is so small that Go would otherwise collect it many times a second.
	// A higher GOGC would do the same, but multiplies large heaps too. docs/performance.md has the measurements.
	ballastMegabytes = 48

	// A server counts as idle if it allocates less than idleBytes in an idleCheckInterval.
	idleCheckInterval = 1500 * time.Millisecond
	idleBytes         = megabyte
	// releaseAfterBytes is how much it must have allocated since the last release for another to be worth its time.
	releaseAfterBytes = 8 * megabyte
)

// limitHeap has Go collect garbage sooner as the process nears that many bytes, unless the operator has set a limit.
func limitHeap(bytes int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(bytes) + ballastMegabytes*megabyte) // Go counts the ballast, which takes no real memory.
	}
}

// manageHeap spends memory on speed while a server is busy, and gives it back to the system once the server is idle.
func manageHeap(ctx context.Context) {
	// The ballast takes no real memory unless it lands on pages that were used before, which Go
	// then clears. It comes in pieces, so that this happens to a few of them and not to all of it.
	var ballast [ballastMegabytes][]byte
	for i := range ballast {
		ballast[i] = make([]byte, megabyte)
	}
	defer runtime.KeepAlive(&ballast)

	atLastCheck := allocatedBytes()
	var atLastRelease uint64
	for background.Sleep(ctx, idleCheckInterval) {
		allocated := allocatedBytes()
		isIdle := allocated-atLastCheck < idleBytes
		if isIdle && allocated-atLastRelease > releaseAfterBytes {
			debug.FreeOSMemory()
			atLastRelease = allocated
		}
		atLastCheck = allocated
	}
}

// allocatedBytes returns how much the process has allocated since it started.
func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

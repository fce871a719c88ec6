package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const megabyte = 1 << 20

// tendHeap spends memory on speed while a server is busy, and gives it back once it is not.
func tendHeap(ctx context.Context) {
	// Ballast has the few megabytes of live data collected less often. It takes no memory unless it lands
	// on pages that were used before, and so comes in pieces: Go would clear all of a single one.
	var ballast [48][]byte
	for i := range ballast {
		ballast[i] = make([]byte, megabyte)
	}
	defer runtime.KeepAlive(&ballast)

	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atTick, atRelease uint64
	for tick := time.Tick(1500 * time.Millisecond); ctx.Err() == nil; <-tick {
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		if idle := allocated-atTick < megabyte; idle && allocated-atRelease > 8*megabyte {
			debug.FreeOSMemory()
			atRelease = allocated
		}
		atTick = allocated
	}
}

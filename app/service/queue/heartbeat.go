package queue

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"millrace/app/adapter/background"
	"millrace/db"
)

const (
	beatInterval = time.Second
	// lease is how long a server may be silent before it counts as dead. It is longer than
	// a frozen server can hold a lock, so its rows are free by the time its jobs are recovered.
	lease = 6 * time.Second
)

// heartbeatLoop tells the other servers that this one is alive, and starts a sweep after each beat.
func (q *Queue) heartbeatLoop(ctx context.Context) {
	// A sweep can wait long for its commits, which must not delay the next beat.
	sweeps := make(chan bool)
	defer close(sweeps)
	q.loops.Go("sweep for abandoned jobs", func(ctx context.Context) { q.sweepLoop(ctx, sweeps) })

	healthySince := time.Now()
	lastBeat := time.Now()
	wasFailing := false
	for background.Sleep(ctx, beatInterval) {
		err := q.beat(ctx)
		q.health.record(err)
		// What kept this server from beating, an outage or a stall, may have kept the
		// others too. So they get a whole lease from the time that it can beat again.
		if err != nil || time.Since(lastBeat) > lease/2 {
			healthySince = time.Now()
		}
		if err != nil {
			if !wasFailing && ctx.Err() == nil {
				slog.Error("the database is out of reach; work goes on when it is back", "error", err)
			}
			wasFailing = true
			continue
		}
		if wasFailing {
			slog.Info("the database is back")
		}
		wasFailing = false
		lastBeat = time.Now()
		mayDeclareDead := time.Since(healthySince) >= lease
		select {
		case sweeps <- mayDeclareDead:
		default: // The last sweep is still going.
		}
	}
}

func (q *Queue) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lease/2)
	defer cancel()
	return q.queries.Beat(ctx, db.BeatParams{ID: q.serverID, Host: q.config.HostID})
}

// dbHealth follows whether the database answers at all. One that refuses fails a
// call at once, but one that is frozen or cut off would keep its callers for minutes.
type dbHealth struct {
	mu sync.Mutex
	// answering ends when the database falls silent, and is replaced when it answers again.
	answering   context.Context
	markSilent  context.CancelFunc
	missedBeats int
}

// record takes the result of a heartbeat. Two timeouts in a row, which take a lease, mean silence.
func (h *dbHealth) record(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if errors.Is(err, context.DeadlineExceeded) {
		h.missedBeats++
		if h.missedBeats >= 2 {
			h.markSilent()
		}
		return
	}
	h.missedBeats = 0
	if h.answering == nil || h.answering.Err() != nil {
		h.answering, h.markSilent = context.WithCancel(context.Background())
	}
}

// WhileDatabaseAnswers returns a context that also ends when the heartbeats show that the database has fallen silent.
func (q *Queue) WhileDatabaseAnswers(ctx context.Context) (context.Context, context.CancelFunc) {
	q.health.mu.Lock()
	defer q.health.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	stopWatching := context.AfterFunc(q.health.answering, cancel)
	return ctx, func() {
		stopWatching()
		cancel()
	}
}

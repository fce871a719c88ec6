package queue

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"millrace/app/adapter/panics"
	"millrace/db"
)

// A job is handed off when the transaction that inserts it marks it as already running on this server, which works it
// as soon as that has committed. That spares a notification, a fetch and its commit. The row is like one that River
// has fetched, so any server recovers it after a crash.

// handedOff is a job for which a worker has been taken.
type handedOff struct {
	args   Args
	worker worker
}

// handOffs follows the jobs that have been handed off and have not ended, so that a drain can wait for them.
type handOffs struct {
	mu      sync.Mutex
	closed  bool
	pending sync.WaitGroup
	// ctx is the jobs' context. It ends when a drain runs out of time.
	ctx    context.Context
	cancel context.CancelFunc
}

// takeWorker reports false if the job has to go through River's fetch, where other servers can take it too.
func (q *Queue) takeWorker(args Args, queue string) (worker, bool) {
	owned, hasOwner := args.(OwnedArgs)
	p := q.pools[queue]
	if !hasOwner || p == nil {
		return worker{}, false
	}
	q.handOffs.mu.Lock()
	defer q.handOffs.mu.Unlock()
	if q.handOffs.closed || !p.takeForHandOff(owned.JobOwner()) {
		return worker{}, false
	}
	q.handOffs.pending.Add(1)
	return worker{pool: p, owner: owned.JobOwner()}, true
}

func (q *Queue) endHandOff(job handedOff) {
	q.free(job.worker)
	q.handOffs.pending.Done()
}

// Committed starts the jobs that were handed off. It must be called once the transaction has been committed.
func (w *Writes) Committed() {
	for _, id := range w.finished {
		w.queue.markFinished(id)
	}
	for i, job := range w.handedOff {
		id := w.handedOffIDs[i]
		w.queue.working.Store(id, rowExists)
		w.queue.goroutines.Go(func() { w.queue.workHandedOff(id, job, w.now) })
	}
	w.handedOff = nil
}

// Release frees the workers of the jobs that Committed has not started. If the transaction
// was committed all the same, as when its answer is lost, the sweep recovers those jobs.
func (w *Writes) Release() {
	for _, job := range w.handedOff {
		w.queue.endHandOff(job)
	}
	w.handedOff = nil
}

// These are the values in Queue.working.
const (
	rowExists  = true
	rowDeleted = false
)

func (q *Queue) markFinished(jobID int64) { q.working.CompareAndSwap(jobID, rowExists, rowDeleted) }

// workHandedOff leaves the row of a job that fails as it is, for the sweep to hand to its Recover.
func (q *Queue) workHandedOff(id int64, job handedOff, at time.Time) {
	defer q.endHandOff(job)
	defer q.working.Delete(id)
	kind := job.args.Kind()
	err := panics.Catch("work a job", func() error { return q.runners[kind](q.handOffs.ctx, id, job.args, at) })
	if err != nil {
		slog.Error("work a job", "kind", kind, "error", err)
		return
	}
	if state, _ := q.working.Load(id); state == rowExists {
		_, err := q.config.Pool.Exec(q.loops.Context(), deleteJobs, []int64{id})
		db.LogFailure("delete a finished job", err)
	}
}

// stop hands off no more jobs, and gives those that are running until the timeout before it cancels their context.
func (h *handOffs) stop(timeout time.Duration) (ended <-chan struct{}) {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	timer := time.AfterFunc(timeout, h.cancel)
	done := make(chan struct{})
	go func() {
		h.pending.Wait()
		timer.Stop()
		close(done)
	}()
	return done
}

// stopWorkers waits for River's jobs and for those that were handed off.
func (q *Queue) stopWorkers(ctx context.Context) error {
	handOffsEnded := q.handOffs.stop(q.config.DrainTimeout)
	if err := q.client.Stop(ctx); err != nil {
		return err
	}
	select {
	case <-handOffsEnded:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("jobs that were handed off: %w", ctx.Err())
	}
}

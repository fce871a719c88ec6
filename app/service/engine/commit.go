package engine

import (
	"context"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/panics"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/service/audit"
	"millrace/db"
)

const (
	maxBatch = 500
	// A request that is larger than a batch may be gets a transaction of its own, beside the loop.
	maxBatchBytes = 1 << 20
	commitTimeout = 5 * time.Minute
)

var errStopped = problem.New(problem.Unavailable, "The server is stopping. Try again in a moment.")

// request asks for one event to be applied to one run.
type request struct {
	runID uuid.UUID
	event run.Event
	// create is set when the run doesn't exist yet.
	create *Prepared
	bytes  int
	// job, if set, is the one that the event comes from. It ends with the same commit.
	job int64
	// entry, if set, goes to the audit log if the event is applied.
	entry *audit.Entry

	answer chan answer
	// asideFor is how long the request last waited for another server to let go of its run.
	asideFor time.Duration
}

type answer struct {
	// applied is false for an event that was stale, and for a run that existed already.
	applied bool
	// busy means that another transaction holds the run.
	busy bool
	err  error
}

// commit returns once the event is on disk.
func (e *Engine) commit(ctx context.Context, r request) (applied bool, err error) {
	r.answer = make(chan answer, 1)
	e.submit(&r)
	select {
	case a := <-r.answer:
		return a.applied, a.err
	case <-ctx.Done():
		return false, ctx.Err()
	case <-e.life.Done():
		return false, errStopped
	}
}

func (e *Engine) submit(r *request) {
	if r.bytes > maxBatchBytes {
		e.largeCommit.Lock()
		defer e.largeCommit.Unlock()
		e.commitBatch([]*request{r})
		return
	}
	select {
	case e.requests <- r:
	case <-e.life.Done():
	}
}

// commitLoop is the group commit. It never waits for a batch to fill: whatever
// became ready while the last transaction was being flushed shares the next.
func (e *Engine) commitLoop() {
	for {
		select {
		case <-e.life.Done():
			return
		case first := <-e.requests:
			e.commitBatch(e.gather(first))
		}
	}
}

func (e *Engine) gather(first *request) []*request {
	batch, bytes := []*request{first}, first.bytes
	for len(e.requests) > 0 && len(batch) < maxBatch && bytes < maxBatchBytes {
		next := <-e.requests
		batch, bytes = append(batch, next), bytes+next.bytes
	}
	return batch
}

func (e *Engine) commitBatch(batch []*request) {
	var answers []answer
	// One run that trips a fault must not take down the server, again at each restart.
	err := panics.Catch("commit", func() (err error) {
		answers, err = e.transact(batch)
		return err
	})
	if err != nil && len(batch) > 1 && !db.IsTransient(err) {
		// Something in the batch can't be written. Halving finds it, and it fails alone.
		e.commitBatch(batch[:len(batch)/2])
		e.commitBatch(batch[len(batch)/2:])
		return
	}
	for i, r := range batch {
		switch {
		case err != nil:
			r.answer <- answer{err: err}
		case answers[i].busy:
			e.setAside(r)
		default:
			r.answer <- answers[i]
		}
	}
}

func (e *Engine) setAside(r *request) {
	r.asideFor = min(2*r.asideFor+time.Millisecond, 100*time.Millisecond)
	time.AfterFunc(r.asideFor, func() { e.submit(r) })
}

func (e *Engine) transact(batch []*request) (answers []answer, err error) {
	ctx, cancel := context.WithTimeout(e.life, commitTimeout)
	defer cancel()
	conn, err := e.WritePool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release() // The pool closes one that is left in a transaction, which rolls that back.
	began := time.Now()
	now, err := db.Begin(ctx, conn.Conn())
	t := e.begin(conn.Conn(), now)
	if err == nil && batch[0].bytes > maxBatchBytes {
		err = t.queries.AllowSlowUpload(ctx)
	}
	if err == nil {
		answers, err = t.apply(ctx, batch)
	}
	if err == nil {
		err = t.last.Commit(ctx, conn.Conn())
	}
	if err == nil {
		t.shareStates(began)
		e.metrics.count(ctx, t.observed)
	}
	return answers, err
}

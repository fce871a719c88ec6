package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"millrace/app/workflow"
	"millrace/db"
)

// expiryBatch is about how many changes of state the runs of one transaction may have had.
const expiryBatch = 2000

// retentionLoop deletes the runs that ended longer ago than they are kept. Servers share the work by skipping each other's locks.
func (e *Engine) retentionLoop() {
	for sleep(e.life, min(max(e.Retention/10, time.Second), 10*time.Minute)) {
		for after, more := uuid.Nil, true; more; {
			began := time.Now()
			last, err := e.expire(e.life, after)
			if err != nil && e.life.Err() == nil && !db.IsTransient(err) {
				slog.Error("delete old runs", "error", err)
			}
			// The pause leaves the database at least half of its time, however much is due.
			after, more = last, err == nil && last != uuid.Nil && sleep(e.life, time.Since(began))
		}
	}
}

// expire deals with one batch, and returns the id that the next comes after; uuid.Nil if there is none.
func (e *Engine) expire(ctx context.Context, after uuid.UUID) (last uuid.UUID, _ error) {
	err := e.Transact(ctx, func(tx *Tx) error {
		cutoff := tx.Now.Add(-e.Retention)
		_, before := db.IDsAround(time.Time{}, cutoff, uuid.Max)
		old, err := tx.LockOldFamilies(ctx, db.LockOldFamiliesParams{After: after, Before: before, Cutoff: cutoff})
		var families []uuid.UUID
		for i, size := 0, 0; i < len(old) && size < expiryBatch; i++ {
			last, families, size = old[i].ID, append(families, old[i].ID), size+old[i].Revision
		}
		if err != nil || families == nil {
			return err
		}
		ids, err := tx.ExpiredRuns(ctx, db.ExpiredRunsParams{Families: families, Cutoff: cutoff, Queues: []string{string(workflow.Quick), string(VerdictAlarm)}})
		if err != nil {
			return err
		}
		return tx.DeleteRuns(ctx, ids)
	})
	return last, err
}

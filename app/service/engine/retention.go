package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/workflow"
	"millrace/db"
)

// expiryBatch is about how many changes of state the runs of one transaction may have had.
const expiryBatch = 2000

// retentionLoop deletes the runs that ended longer ago than they are kept. Servers share the work by skipping each other's locks.
func (e *Engine) retentionLoop() {
	for sleep(e.life, min(max(e.Retention/10, time.Second), 10*time.Minute)) {
		total := 0
		for after, more := uuid.Nil, true; more; {
			began := time.Now()
			last, deleted, err := e.expire(e.life, after)
			if err == nil {
				total += deleted
			}
			db.LogFailure("delete old runs", err)
			// The pause leaves the database at least half of its time, however much is due.
			after, more = last, err == nil && last != uuid.Nil && sleep(e.life, time.Since(began))
		}
		if total > 0 {
			slog.Info("deleted old runs", "runs", total, "retention", e.Retention.String())
		}
	}
}

// expire deals with one batch, and returns the id that the next comes after; uuid.Nil if there is none.
func (e *Engine) expire(ctx context.Context, after uuid.UUID) (last uuid.UUID, deleted int, _ error) {
	err := e.Transact(ctx, func(tx *Tx) error {
		cutoff := tx.Now.Add(-e.Retention)
		_, before := db.IDsAround(time.Time{}, cutoff, uuid.Max)
		families, err := tx.LockOldFamilies(ctx, db.LockOldFamiliesParams{After: after, Before: before, Cutoff: cutoff})
		if err != nil || len(families) == 0 {
			return err
		}
		expired, err := tx.ExpiredRuns(ctx, db.ExpiredRunsParams{Families: families, Cutoff: cutoff, Queues: []string{string(workflow.QuickQueue), string(VerdictAlarm)}})
		if err != nil {
			return err
		}
		ids, size := []uuid.UUID{}, 0
		last = families[len(families)-1]
		for i, r := range expired {
			if size >= expiryBatch && r.Family != expired[i-1].Family {
				last = expired[i-1].Family
				break
			}
			ids, size = append(ids, r.ID), size+r.Revision
		}
		deleted = len(ids)
		return tx.DeleteRuns(ctx, ids)
	})
	return last, deleted, err
}

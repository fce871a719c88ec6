package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"millrace/app/adapter/background"
	"millrace/app/service/queue"
	"millrace/db"
)

// A family is a root run with its retries and all their children. Families are deleted whole.

// retentionBatch limits one deleting transaction, counted in the changes of state that its runs have had.
const retentionBatch = 2000

// retentionLoop deletes the runs that ended longer ago than they are kept. Servers share the work by skipping each other's locks.
func (e *Engine) retentionLoop(ctx context.Context) {
	interval := min(max(e.config.Retention/10, time.Second), 10*time.Minute)
	for background.Sleep(ctx, interval) {
		deleted, err := e.deleteOldRuns(ctx)
		db.LogFailure("delete old runs", err)
		if deleted > 0 {
			slog.Info("deleted old runs", "runs", deleted, "retention", e.config.Retention.String())
		}
	}
}

// deleteOldRuns returns how many it has deleted, even with an error.
func (e *Engine) deleteOldRuns(ctx context.Context) (int, error) {
	total := 0
	after := uuid.Nil
	for {
		began := time.Now()
		var done deletedBatch
		err := pgx.BeginFunc(ctx, e.config.Pool, func(tx pgx.Tx) (err error) {
			done, err = e.deleteBatch(ctx, tx, after)
			return err
		})
		if err != nil {
			return total, err
		}
		total += done.runs
		after = done.lastFamily
		// The pause leaves the database at least half of its time, however much is due.
		if after == uuid.Nil || !background.Sleep(ctx, time.Since(began)) {
			return total, nil
		}
	}
}

type deletedBatch struct {
	runs int
	// lastFamily is the one that the next batch comes after. It is uuid.Nil if there are no more.
	lastFamily uuid.UUID
}

func (e *Engine) deleteBatch(ctx context.Context, tx pgx.Tx, after uuid.UUID) (deletedBatch, error) {
	q := db.New(tx)
	now, err := q.Now(ctx)
	if err != nil {
		return deletedBatch{}, fmt.Errorf("read the database's clock: %w", err)
	}
	cutoff := now.Add(-e.config.Retention)
	_, before := db.IDsAround(time.Time{}, cutoff, uuid.Max)
	families, err := q.LockOldFamilies(ctx, db.LockOldFamiliesParams{After: after, Before: before, Cutoff: cutoff})
	if err != nil {
		return deletedBatch{}, fmt.Errorf("lock old runs: %w", err)
	}
	if len(families) == 0 {
		return deletedBatch{}, nil
	}
	expired, err := q.ExpiredRuns(ctx, db.ExpiredRunsParams{Families: families, Cutoff: cutoff})
	if err != nil {
		return deletedBatch{}, fmt.Errorf("list expired runs: %w", err)
	}
	expired, err = e.withoutPendingJobs(ctx, tx, expired)
	if err != nil {
		return deletedBatch{}, err
	}

	lastFamily := families[len(families)-1]
	ids := []uuid.UUID{}
	size := 0
	for i, r := range expired {
		if size >= retentionBatch && r.Family != expired[i-1].Family {
			lastFamily = expired[i-1].Family
			break
		}
		ids = append(ids, r.ID)
		size += r.Revision
	}
	if err := q.DeleteRuns(ctx, ids); err != nil {
		return deletedBatch{}, fmt.Errorf("delete runs: %w", err)
	}
	return deletedBatch{runs: len(ids), lastFamily: lastFamily}, nil
}

// withoutPendingJobs leaves out the families that a pending job still needs, such as one that starts an error workflow.
func (e *Engine) withoutPendingJobs(ctx context.Context, tx pgx.Tx, expired []db.ExpiredRunsRow) ([]db.ExpiredRunsRow, error) {
	queues := []string{quickQueue}
	for kind, handler := range e.alarms {
		if handler.KeepsRun {
			queues = append(queues, string(kind))
		}
	}
	familyOf := make(map[string]uuid.UUID, len(expired))
	for _, r := range expired {
		familyOf[r.ID.String()] = r.Family
	}
	pending, err := queue.Pending(ctx, tx, queues, "run", slices.Collect(maps.Keys(familyOf)))
	if err != nil {
		return nil, err
	}
	needed := map[uuid.UUID]bool{}
	for _, id := range pending {
		needed[familyOf[id]] = true
	}
	return slices.DeleteFunc(expired, func(r db.ExpiredRunsRow) bool { return needed[r.Family] }), nil
}

package queue

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"millrace/app/service/live"

	"github.com/jackc/pgx/v5"

	"millrace/app/adapter/panics"
	"millrace/db"
)

// unattendedJob is marked as running, though nobody seems to be working it.
type unattendedJob struct {
	ID   int64
	Kind string
	Args []byte
	// Ours is set if it is marked as this server's. Otherwise its server is dead.
	Ours bool
}

// OnSweep has a task run about once a second, but only while this server has reached the database for a whole lease.
// So the task may take a missing heartbeat for a death, and not for an outage.
func (q *Queue) OnSweep(task func(context.Context) error) {
	q.sweepTasks = append(q.sweepTasks, task)
}

// sweepLoop sweeps once for each value, which says whether silent servers may be declared dead.
func (q *Queue) sweepLoop(ctx context.Context, sweeps <-chan bool) {
	var suspects map[int64]bool
	var pace recoveryPace
	for mayDeclareDead := range sweeps {
		var lost []unattendedJob
		lost, suspects = q.findLost(ctx, mayDeclareDead, suspects)
		q.recoverAndDiscard(ctx, lost[:pace.next(len(lost))])
		db.LogFailure("refresh the statistics of the jobs", q.refreshStatistics(ctx))
	}
}

// findLost lists the jobs of dead servers, and those of this server that it isn't working, as happens when the reply
// to a fetch is lost. Any job looks like that for a moment before and after its work, so it must be seen twice:
// suspects has those that the last sweep saw, and nextSuspects is for the next.
func (q *Queue) findLost(
	ctx context.Context, mayDeclareDead bool, suspects map[int64]bool,
) (lost []unattendedJob, nextSuspects map[int64]bool) {
	jobs, err := q.findUnattended(ctx, mayDeclareDead)
	db.LogFailure("look for abandoned jobs", err)

	nextSuspects = map[int64]bool{}
	for _, job := range jobs {
		_, isWorked := q.working.Load(job.ID)
		switch {
		case q.recoverers[job.Kind] == nil: // It is left to a newer server, which knows the kind.
		case job.Ours && isWorked:
		case job.Ours && !suspects[job.ID]:
			nextSuspects[job.ID] = true
		default:
			lost = append(lost, job)
			nextSuspects[job.ID] = true // It may have to wait for a later sweep.
		}
	}
	return lost, nextSuspects
}

// firstRecoveries is how many jobs the first sweep after a crash recovers.
const firstRecoveries = 32

// recoveryPace brings jobs back gradually: each sweep may recover twice as many as the one before.
// If it was their weight that brought a server down, all of them at once would do the same to the next.
type recoveryPace struct{ last int }

// next returns how many of the lost jobs to recover now.
func (p *recoveryPace) next(lost int) int {
	p.last = min(lost, max(2*p.last, firstRecoveries))
	return p.last
}

func (q *Queue) recoverAndDiscard(ctx context.Context, lost []unattendedJob) {
	// The handlers hear first and the jobs end second. A crash between the two
	// only repeats a recovery, while the other order could lose a job.
	if recovered := q.recoverAll(ctx, lost); len(recovered) > 0 {
		_, err := q.config.Pool.Exec(ctx, discardJobs, recovered)
		db.LogFailure("discard recovered jobs", err)
	}
}

// recoverAll recovers the jobs side by side, so that their writes share transactions. It returns the ids of those that worked.
func (q *Queue) recoverAll(ctx context.Context, jobs []unattendedJob) []int64 {
	var (
		mu         sync.Mutex
		recovered  []int64
		recoveries sync.WaitGroup
	)
	for _, job := range jobs {
		recoveries.Go(func() {
			err := panics.Catch("recover a job", func() error { return q.recoverers[job.Kind](ctx, job.Args) })
			if err != nil {
				if ctx.Err() == nil {
					slog.Error("recover a job", "job", job.ID, "error", err)
				}
				return
			}
			q.freeFetched(job.ID) // It has a worker only if River fetched it and then dropped it.
			mu.Lock()
			defer mu.Unlock()
			recovered = append(recovered, job.ID)
		})
	}
	recoveries.Wait()
	return recovered
}

func (q *Queue) findUnattended(ctx context.Context, mayDeclareDead bool) ([]unattendedJob, error) {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	if mayDeclareDead {
		if err := q.declareDead(ctx); err != nil {
			return nil, err
		}
	}
	working := []int64{} // nil would be sent as NULL, which matches no job.
	for id := range q.working.Range {
		working = append(working, id.(int64))
	}
	rows, _ := q.config.Pool.Query(ctx, unattendedJobs, q.serverID, working, mayDeclareDead) // The rows hold any error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[unattendedJob])
}

// declareDead removes the heartbeats that are older than the lease, and runs the tasks of OnSweep.
func (q *Queue) declareDead(ctx context.Context) error {
	dead, err := q.queries.DeleteSilentServers(ctx, lease.Seconds())
	if err != nil {
		return fmt.Errorf("remove silent servers: %w", err)
	}
	for _, id := range dead {
		slog.Info("a server stopped without a word; taking over its work", "server", id)
		q.config.Hub.Signal(live.Everything) // It may have died with signals unsent.
	}
	for _, task := range q.sweepTasks {
		if err := task(ctx); err != nil {
			return err
		}
	}
	return nil
}

// refreshStatistics does at the start of a burst what autovacuum would do up to a minute later.
// The table is often analyzed while it is empty, and the plans that are then made read all of it for each job.
func (q *Queue) refreshStatistics(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	var stale bool
	if err := q.config.Pool.QueryRow(ctx, statisticsAreStale).Scan(&stale); err != nil || !stale {
		return err
	}
	_, err := q.config.Pool.Exec(ctx, analyzeJobs)
	return err
}

package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"millrace/db"
)

const (
	// A fetch by owner chooses among so many owners of each group, and so many in all.
	maxOwnersOfGroup = 200
	maxOwners        = 1000
	// maxFetch bounds the jobs of one fetch, so that the first of them begin soon.
	maxFetch = 500
)

// fairDriver is River's driver with our fetch in place of its own. River's takes the oldest jobs, as many
// as it has workers free. Ours also counts the jobs that were handed off, and shares workers between owners.
type fairDriver struct {
	riverdriver.Driver[pgx.Tx]
	queue *Queue
}

func (d fairDriver) GetExecutor() riverdriver.Executor {
	return fairExecutor{Executor: d.Driver.GetExecutor(), queue: d.queue}
}

type fairExecutor struct {
	riverdriver.Executor
	queue *Queue
}

// JobGetAvailable takes a worker from the queue's pool for each job that it returns.
func (e fairExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	p := e.queue.pools[params.Queue]
	if p == nil {
		return e.Executor.JobGetAvailable(ctx, params)
	}
	limited := *params
	limited.MaxToLock = min(params.MaxToLock, maxFetch)
	limited.Kind = e.queue.kinds() // River would drop a job of another kind without its worker being freed.

	result, err := e.fetch(ctx, p, limited)
	if err != nil {
		return nil, err
	}
	for _, job := range result.Jobs {
		e.queue.fetched.Store(job.ID, worker{pool: p, owner: ownerOf(job)})
	}
	return result, nil
}

func (e fairExecutor) fetch(
	ctx context.Context, p *pool, params riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	if p.nextFetchIsByOwner() {
		jobs, err := e.fetchByOwner(ctx, p, params.MaxToLock)
		if err != nil || len(jobs) > 0 {
			return &riverdriver.JobGetAvailableResult{Jobs: jobs}, err
		}
		return e.fetchOldest(ctx, p, params)
	}
	result, err := e.fetchOldest(ctx, p, params)
	if err != nil || !p.isFull() || len(result.Jobs) > 0 {
		return result, err
	}
	// Only the reserves are left, and those go by owner.
	jobs, err := e.fetchByOwner(ctx, p, params.MaxToLock)
	return &riverdriver.JobGetAvailableResult{Jobs: jobs}, err
}

// fetchOldest is River's own fetch. If that fills the workers that it was given, there is a backlog.
func (e fairExecutor) fetchOldest(
	ctx context.Context, p *pool, params riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	taken := p.takeForFetch(params.MaxToLock)
	if taken == 0 {
		p.setBacklog(true)
		return &riverdriver.JobGetAvailableResult{}, nil
	}
	params.MaxToLock = taken
	result, err := e.Executor.JobGetAvailable(ctx, &params)
	if err != nil {
		p.settleFetch(taken, nil)
		return nil, err
	}
	owners := make([]Owner, len(result.Jobs))
	for i, job := range result.Jobs {
		owners[i] = ownerOf(job)
	}
	p.settleFetch(taken, owners)
	mayBeMore := len(result.Jobs) == taken
	p.setBacklog(mayBeMore)
	if mayBeMore {
		e.queue.wakeSoon(p.queue)
	}
	return result, nil
}

// fetchByOwner takes the oldest jobs of the owners who use the fewest workers.
func (e fairExecutor) fetchByOwner(ctx context.Context, p *pool, most int) ([]*rivertype.JobRow, error) {
	rows, _ := e.queue.config.Pool.Query(ctx, waitingOwners, p.queue, maxOwnersOfGroup, maxOwners) // The rows hold any error.
	waiting, err := pgx.CollectRows(rows, pgx.RowTo[Owner])
	if err != nil {
		return nil, fmt.Errorf("list the owners of waiting jobs: %w", err)
	}
	rand.Shuffle(len(waiting), func(i, j int) { waiting[i], waiting[j] = waiting[j], waiting[i] })
	shares := p.takeShares(waiting, most)
	if len(shares) == 0 {
		return nil, nil
	}

	jobs, err := e.claim(ctx, p.queue, shares)
	for _, job := range jobs {
		shares[ownerOf(job)]--
	}
	for owner, unused := range shares {
		p.release(owner, unused)
	}
	if len(jobs) > 0 && !p.isFull() { // The workers that some owners had no use for can go to the others.
		e.queue.wakeSoon(p.queue)
	}
	return jobs, err
}

// claim marks up to so many jobs of each owner as this server's, as River's fetch would.
func (e fairExecutor) claim(ctx context.Context, queue string, shares map[Owner]int) ([]*rivertype.JobRow, error) {
	var owners []string
	var counts []int
	for owner, count := range shares {
		owners = append(owners, string(owner))
		counts = append(counts, count)
	}
	rows, _ := e.queue.config.Pool.Query(ctx, claimJobs, queue, owners, counts, e.queue.serverID, e.queue.kinds())
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, fmt.Errorf("claim jobs: %w", err)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	// The jobs are ours now. Giving up on them would have them recovered as interrupted, though they never began.
	return db.RetryTransient(ctx, func() ([]*rivertype.JobRow, error) {
		return e.JobGetByIDMany(ctx, &riverdriver.JobGetByIDManyParams{ID: ids})
	})
}

func ownerOf(job *rivertype.JobRow) Owner {
	var args struct{ Owner Owner }
	_ = json.Unmarshal(job.EncodedArgs, &args) // The database holds only valid JSON, and a job need not have an owner.
	return args.Owner
}

func (q *Queue) kinds() []string { return slices.Collect(maps.Keys(q.recoverers)) }

// worker is one of a pool's, in use by an owner.
type worker struct {
	pool  *pool
	owner Owner
}

func (q *Queue) free(w worker) {
	if backlog := w.pool.release(w.owner, 1); backlog {
		q.wakeSoon(w.pool.queue)
	}
}

// freeFetched frees the worker of a job that River has fetched, if it has one.
func (q *Queue) freeFetched(jobID int64) {
	if w, found := q.fetched.LoadAndDelete(jobID); found {
		q.free(w.(worker))
	}
}

// wakeSoon has River fetch from a queue again. River would do that itself only after a fetch that filled all of its workers.
func (q *Queue) wakeSoon(queue string) {
	select {
	case q.wakeUps[queue] <- struct{}{}:
	default: // One is already on its way.
	}
}

func (q *Queue) wakeLoop(ctx context.Context, queue string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.wakeUps[queue]:
			db.LogFailure("wake a queue", q.wake(ctx, queue)) // River also looks once a second.
		}
	}
}

func (q *Queue) wake(ctx context.Context, queue string) error {
	return q.queries.Notify(ctx, db.NotifyParams{Channels: []string{q.wakeChannel}, Payloads: []string{wakePayload(queue)}})
}

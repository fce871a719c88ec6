package queue

import "context"

var (
	// HotStatements are those that every step or timer needs.
	HotStatements = map[string]string{
		"deleteJobs":          deleteJobs,
		"deleteScheduledJobs": deleteScheduledJobs,
		"waitingOwners":       waitingOwners,
		"claimJobs":           claimJobs,
		"nextTimers":          nextTimers,
		"promoteTimers":       promoteTimers,
	}
	DroppedIndexes = droppedIndexes
	WakeChannel    = wakeChannel
	WakePayload    = wakePayload
)

const IndexesMigration = indexesMigration

// SweepNow sweeps as a server does that has been up for a whole lease.
func (q *Queue) SweepNow(ctx context.Context) {
	lost, _ := q.findLost(ctx, true, nil)
	q.recoverAndDiscard(ctx, lost)
}

package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/riverqueue/river/rivertype"

	"millrace/app/service/live"
	"millrace/db"
)

// Writes collects one transaction's changes to jobs, so that each kind of change takes one statement.
type Writes struct {
	queue *Queue
	now   time.Time

	mayHandOff bool
	// handedOff, running and handedOffIDs list the same jobs. The ids come with the commit.
	handedOff    []handedOff
	running      jobRows
	handedOffIDs []int64

	inserted    jobRows
	unscheduled jobRows
	finished    []int64
	// dueQueues lists the queues that get a job which is due at once.
	dueQueues []string
	// timerSoon is set if a job is scheduled for sooner than the timer loops would next look.
	timerSoon bool
}

// jobRows holds jobs as one array for each column.
type jobRows struct {
	kinds, args, queues, states []string
	times                       []time.Time
}

func (r *jobRows) add(args Args, queue string, state rivertype.JobState, at time.Time) {
	r.kinds = append(r.kinds, args.Kind())
	r.args = append(r.args, db.EncodeJSON(args))
	r.queues = append(r.queues, queue)
	r.states = append(r.states, string(state))
	r.times = append(r.times, at)
}

// NewWrites returns an empty set of changes. now must be the database's time:
// if this machine's clock ran ahead, a fetch would pass new jobs over as not yet due.
func (q *Queue) NewWrites(now time.Time) Writes {
	return Writes{queue: q, now: now}
}

// AllowHandOff lets Add hand jobs off. The caller must then call Release in any case, and Committed before that on success.
func (w *Writes) AllowHandOff() { w.mayHandOff = true }

// HasScheduled reports whether Schedule has been called.
func (w *Writes) HasScheduled() bool {
	return slices.Contains(w.inserted.states, string(rivertype.JobStateScheduled))
}

// Add inserts a job that is due at once.
func (w *Writes) Add(args Args, queue string) {
	if w.mayHandOff {
		if worker, taken := w.queue.takeWorker(args, queue); taken {
			w.handedOff = append(w.handedOff, handedOff{args: args, worker: worker})
			w.running.add(args, queue, rivertype.JobStateRunning, w.now)
			return
		}
	}
	w.AddForFetch(args, queue)
}

// AddForFetch is Add for a job that is never handed off. If the answer to a commit is
// lost, the jobs that it handed off go to Recover although they have not begun.
func (w *Writes) AddForFetch(args Args, queue string) {
	w.inserted.add(args, queue, rivertype.JobStateAvailable, w.now)
	if !slices.Contains(w.dueQueues, queue) {
		w.dueQueues = append(w.dueQueues, queue)
	}
}

// Schedule inserts a job that is due at a time. The queue's Workers must be Timed.
func (w *Writes) Schedule(args Args, queue string, at time.Time) {
	w.inserted.add(args, queue, rivertype.JobStateScheduled, at)
	if at.Sub(w.now) <= 2*timerHorizon { // Twice, since the commit itself takes time.
		w.timerSoon = true
	}
}

// Unschedule deletes the job that Schedule inserted with the same arguments, unless it is being worked.
func (w *Writes) Unschedule(args Args, queue string, at time.Time) {
	w.unscheduled.add(args, queue, rivertype.JobStateScheduled, at)
}

// Finish deletes a job that is being worked, so that it ends exactly when its result is stored.
func (w *Writes) Finish(jobID int64) {
	w.finished = append(w.finished, jobID)
}

// Flush adds the statements to a batch. It inserts before it deletes, since one transaction may do both to the same job.
// The caller must also send the notifications that AddWakeUps gives, in the same transaction.
func (w *Writes) Flush(batch *db.Batch) {
	if rows := w.running; len(rows.kinds) > 0 {
		batch.Queue(insertRunningJobs, rows.kinds, rows.args, rows.queues, w.now, w.queue.serverID).Query(w.readHandedOffIDs)
	}
	if rows := w.inserted; len(rows.kinds) > 0 {
		batch.Queue(insertJobs, rows.kinds, rows.args, rows.queues, rows.times, rows.states)
	}
	if len(w.finished) > 0 {
		batch.Queue(deleteJobs, w.finished)
	}
	if rows := w.unscheduled; len(rows.kinds) > 0 {
		batch.Queue(deleteScheduledJobs, rows.queues, rows.times, rows.args)
	}
}

func (w *Writes) readHandedOffIDs(rows pgx.Rows) (err error) {
	w.handedOffIDs, err = pgx.CollectRows(rows, pgx.RowTo[int64])
	slices.Sort(w.handedOffIDs) // The rows were given their ids in their order.
	return err
}

// AddWakeUps adds the notifications that make the servers look at the new jobs.
// They are left to the caller, whose own notifications can then share the statement.
func (w *Writes) AddWakeUps(n *db.NotifyParams) {
	for _, queue := range w.dueQueues {
		n.Channels = append(n.Channels, w.queue.wakeChannel)
		n.Payloads = append(n.Payloads, wakePayload(queue))
	}
	if w.timerSoon {
		n.Channels = append(n.Channels, live.Channel)
		n.Payloads = append(n.Payloads, string(live.TimerSet))
	}
}

// wakeChannel returns the channel on which River's clients hear of new jobs.
func wakeChannel(schema string) string { return schema + ".river_insert" }

// wakePayload returns the message that makes them fetch from a queue.
func wakePayload(queue string) string { return fmt.Sprintf(`{"queue": %q}`, queue) }

package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/riverqueue/river"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// timerHorizon is the longest that a server goes without looking. A shorter timer is signalled.
	timerHorizon = time.Second
	// timerPause gives River time to fetch what was promoted.
	timerPause = 10 * time.Millisecond
)

func (e *Engine) workTimer(_ context.Context, job *river.Job[timerArgs]) error {
	defer e.hold(job.ID)()
	return giveBack(job.Args.target, e.reportFrom(job.ID, job.Args.RunID, run.TimerFired{Ref: job.Args.Ref}))
}

// timerLoop fires timers on time. River alone would be seconds late: only its
// leader promotes scheduled jobs, every 5 s, and nothing wakes the queue when one falls due.
func (e *Engine) timerLoop() {
	set, stop := e.Hub.Watch(live.TimerSet)
	defer stop()
	for {
		wait, err := e.promoteDue(e.life)
		if err != nil {
			db.LogFailure("look for due timers", err)
			wait = timerHorizon / 5
		}
		select {
		case <-e.draining:
			return
		case <-set:
		case <-time.After(wait):
		}
	}
}

// promoteDue returns how long to wait before looking again.
func (e *Engine) promoteDue(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	queues, err := e.control.NextTimers(ctx, db.NextTimersParams{Queues: timedQueues, Horizon: timerHorizon.Seconds()})
	wait := timerHorizon
	for _, next := range queues {
		if next.Seconds > 0 {
			wait = min(wait, workflow.Seconds(next.Seconds))
			continue
		}
		wait, err = min(wait, timerPause), cmp.Or(err, e.control.PromoteTimers(ctx, next.Queue),
			e.control.Notify(ctx, db.NotifyParams{Channels: []string{e.wakeChannel}, Payloads: []string{wakeUp(next.Queue)}}))
	}
	return wait, err
}

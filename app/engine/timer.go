package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"millrace/app/run"
	"millrace/app/workflow"
	"millrace/db"
)

const (
	// timerHorizon is the longest that a server goes without looking. It only
	// delays a shorter timer whose own server died just after setting it.
	timerHorizon = time.Second
	// timerPause gives River time to fetch what was promoted.
	timerPause = 10 * time.Millisecond
)

func (e *Engine) workTimer(_ context.Context, job *river.Job[timerArgs]) error {
	defer e.hold(job.ID)()
	return giveBack(job.Args.target, e.report(job.Args.RunID, run.TimerFired{Ref: job.Args.Ref}))
}

// timerLoop fires timers on time. River alone would be seconds late: only its
// leader promotes scheduled jobs, every 5 s, and nothing wakes the queue when one falls due.
func (e *Engine) timerLoop() {
	for {
		wait, err := e.promoteDue(e.life)
		if err != nil {
			slog.Debug("look for due timers", "error", err) // The heartbeat reports an outage.
			wait = timerHorizon / 5
		}
		select {
		case <-e.draining:
			return
		case <-e.timerSet:
		case <-time.After(wait):
		}
	}
}

func (e *Engine) noticeTimer() {
	select {
	case e.timerSet <- struct{}{}:
	default:
	}
}

// promoteDue returns how long to wait before looking again.
func (e *Engine) promoteDue(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, lease)
	defer cancel()
	seconds, err := e.control.NextTimer(ctx, db.NextTimerParams{Queue: timerQueue, Horizon: timerHorizon.Seconds()})
	if err != nil || seconds > 0 {
		return workflow.Seconds(seconds), err
	}
	if err := e.control.PromoteTimers(ctx, timerQueue); err != nil {
		return 0, err
	}
	return timerPause, e.control.Notify(ctx, db.NotifyParams{Channels: []string{e.wakeChannel}, Payloads: []string{wakeUp(timerQueue)}})
}

package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/service/engine"
	"millrace/db"
)

// lockedPause is how long a tick waits before it tries again, if a save of its workflow has locked the schedule.
const lockedPause = 20 * time.Millisecond

// tick is a schedule's alarm, with all that can be worked out before the schedule is locked.
type tick struct {
	alarm engine.Alarm
	// due is the latest of the schedule's times that has come. It is later than the alarm's if no server was running.
	due time.Time
	// missed counts the times before due that are passed over.
	missed int
	// next is the time that follows due. It is zero if the schedule ends here.
	next    time.Time
	overlap bool

	// run is nil if the run was refused, and refusal then says why.
	run     *engine.Prepared
	refusal string

	// wasLocked is set by fireTicks if another transaction had locked the schedule, so that nothing was done.
	wasLocked bool
}

// handleTick prepares the run of a tick, and starts it in one transaction with the other ticks that are due.
func (t *Triggers) handleTick(ctx context.Context, alarm engine.Alarm, now time.Time) error {
	prepared, err := t.prepareTick(ctx, alarm, now)
	if err != nil {
		return err
	}
	for {
		if err := t.ticks.Submit(context.WithoutCancel(ctx), prepared, 0); err != nil {
			return err
		}
		if !prepared.wasLocked {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockedPause):
		}
	}
}

func (t *Triggers) prepareTick(ctx context.Context, alarm engine.Alarm, now time.Time) (*tick, error) {
	w, err := t.catalog.WorkflowAt(ctx, alarm.Tenant, alarm.Workflow, alarm.Version)
	if err != nil {
		return nil, err
	}
	tk := &tick{alarm: alarm, due: alarm.At}
	if schedule := w.Definition.Triggers.Schedule(); schedule == nil {
		// The version had a schedule when it was saved, but this release of Millrace can't read it.
		err = w.Broken
	} else {
		tk.due, tk.missed = schedule.Latest(alarm.At, now)
		tk.next = schedule.Next(tk.due)
		tk.overlap = schedule.Overlap
		tk.run, err = t.engine.Prepare(ctx, scheduledLaunch(w, schedule, tk.due))
	}
	if err != nil && !isRefusal(err) {
		return nil, err
	}
	tk.refusal = refusalReason(err)
	return tk, nil
}

// fireTicks writes one batch. Each schedule moves on in the transaction that starts its run, so an alarm that comes a
// second time no longer matches it.
func (t *Triggers) fireTicks(ctx context.Context, ticks []*tick) error {
	workflowIDs := make([]uuid.UUID, len(ticks))
	for i, tk := range ticks {
		workflowIDs[i] = tk.alarm.Workflow
	}
	return t.engine.Transact(ctx, func(tx *engine.Tx) error {
		schedules, err := lockSchedules(ctx, tx, workflowIDs)
		if err != nil {
			return err
		}
		unfinished, err := unfinishedScheduledRuns(ctx, tx, workflowIDs)
		if err != nil {
			return err
		}
		w := tickWrites{log: db.InsertTicksParams{Kept: keptTicks}}
		for _, tk := range ticks {
			schedule := schedules[tk.alarm.Workflow]
			tk.wasLocked = schedule == nil
			if tk.wasLocked || !isCurrent(tk.alarm, schedule.VersionID, schedule.NextAt) {
				continue
			}
			w.fire(tk, schedule, unfinished[tk.alarm.Workflow])
			w.advance(tx, tk, schedule)
		}
		return w.flush(ctx, tx)
	})
}

// lockSchedules locks the schedules of some workflows. It leaves out those that another transaction has locked.
func lockSchedules(ctx context.Context, tx *engine.Tx, workflowIDs []uuid.UUID) (map[uuid.UUID]*db.LockDueSchedulesRow, error) {
	rows, err := tx.LockDueSchedules(ctx, workflowIDs)
	if err != nil {
		return nil, fmt.Errorf("lock schedules: %w", err)
	}
	schedules := make(map[uuid.UUID]*db.LockDueSchedulesRow, len(rows))
	for i := range rows {
		schedules[rows[i].WorkflowID] = &rows[i]
	}
	return schedules, nil
}

// tickWrites gathers what one batch of ticks writes, so that each table takes one statement.
type tickWrites struct {
	schedules db.AdvanceSchedulesParams
	log       db.InsertTicksParams
	runs      []*engine.Prepared
}

// fire decides the outcome of a tick. unfinished is the workflow's scheduled run that is still going, or uuid.Nil.
func (w *tickWrites) fire(tk *tick, schedule *db.LockDueSchedulesRow, unfinished uuid.UUID) {
	addToLog := func(entry Tick) {
		schedule.Ticks++
		db.Push(&w.log.WorkflowIds, schedule.WorkflowID)
		db.Push(&w.log.Numbers, schedule.Ticks)
		db.Push(&w.log.TenantIds, tk.alarm.Tenant.ID)
		db.Push(&w.log.ScheduledAt, entry.ScheduledAt)
		db.Push(&w.log.Outcomes, string(entry.Outcome))
		db.Push(&w.log.RunIds, entry.Run)
		db.Push(&w.log.Reasons, entry.Reason)
	}
	if tk.missed > 0 {
		addToLog(Tick{ScheduledAt: tk.alarm.At, Outcome: Missed, Reason: missedReason(tk.missed)})
	}
	switch {
	case tk.refusal != "":
		addToLog(Tick{ScheduledAt: tk.due, Outcome: Refused, Reason: tk.refusal})
	case unfinished != uuid.Nil && !tk.overlap:
		const reason = "The previous scheduled run was still going."
		addToLog(Tick{ScheduledAt: tk.due, Outcome: Skipped, Run: unfinished, Reason: reason})
	default:
		addToLog(Tick{ScheduledAt: tk.due, Outcome: Started, Run: tk.run.ID()})
		w.runs = append(w.runs, tk.run)
	}
}

func missedReason(missed int) string {
	const rule = "Only the latest missed tick fires."
	if missed == 1 {
		return "No server was running. " + rule
	}
	return fmt.Sprintf("No server was running for this tick and the next %d. %s", missed-1, rule)
}

// advance moves a schedule on to its next tick, and sets the alarm for that.
func (w *tickWrites) advance(tx *engine.Tx, tk *tick, schedule *db.LockDueSchedulesRow) {
	schedule.NextAt = &tk.next // The same alarm may come again in this very batch.
	db.Push(&w.schedules.WorkflowIds, schedule.WorkflowID)
	db.Push(&w.schedules.NextAt, tk.next)
	db.Push(&w.schedules.Ticks, schedule.Ticks)
	if !tk.next.IsZero() {
		alarm := tk.alarm
		alarm.At = tk.next
		tx.SetAlarm(alarm)
	}
}

func (w *tickWrites) flush(ctx context.Context, tx *engine.Tx) error {
	if err := tx.AdvanceSchedules(ctx, w.schedules); err != nil {
		return fmt.Errorf("advance schedules: %w", err)
	}
	if err := tx.InsertTicks(ctx, w.log); err != nil {
		return fmt.Errorf("log ticks: %w", err)
	}
	return tx.Start(ctx, w.runs)
}

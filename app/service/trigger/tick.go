package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

const (
	keptTicks = 200
	// heldPause is how long a tick waits for a save of its workflow before it looks again.
	heldPause = 20 * time.Millisecond
)

// tick is an alarm with all worked out that needs no lock.
type tick struct {
	alarm   engine.Alarm
	overlap bool
	// due is the latest tick whose time has come, missed counts those before it, and next follows it.
	due, next time.Time
	missed    int
	// There is either a run or a refusal.
	run     *engine.Prepared
	refusal string
	// held says that the schedule was locked, so nothing was done.
	held bool
}

func (t *Triggers) tick(ctx context.Context, w catalog.Workflow, alarm engine.Alarm, now time.Time) (err error) {
	k := &tick{alarm: alarm, due: alarm.At}
	if s := w.Definition.Triggers.Schedule; s == nil {
		err = w.Broken
	} else {
		k.due, k.missed = s.Latest(alarm.At, now)
		k.next, k.overlap = s.Next(k.due), s.Overlap
		inputs, payload := w.Definition.ScheduledInputs(s, k.due)
		k.run, err = t.engine.Prepare(ctx, engine.Launch{Workflow: w, Inputs: inputs, Payload: payload, Trigger: run.TriggerSchedule})
	}
	if k.refusal = reasonFor(err); k.refusal == "" && err != nil {
		return err
	}
	for {
		if err := t.ticks.Submit(context.WithoutCancel(ctx), k, 0); err != nil || !k.held {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(heldPause):
		}
	}
}

// firing is the writes of one batch of ticks.
type firing struct {
	schedules db.AdvanceSchedulesParams
	log       db.InsertTicksParams
	runs      []*engine.Prepared
}

// fire moves each schedule on in the transaction that starts its run, so a tick that comes again finds itself stale.
func (t *Triggers) fire(ctx context.Context, ticks []*tick) error {
	ids := make([]uuid.UUID, len(ticks))
	for i, k := range ticks {
		ids[i] = k.alarm.Workflow
	}
	return t.engine.Transact(ctx, func(tx *engine.Tx) error {
		schedules, going, err := lockDue(ctx, tx, ids)
		if err != nil {
			return err
		}
		f := firing{log: db.InsertTicksParams{Kept: keptTicks}}
		for _, k := range ticks {
			row := schedules[k.alarm.Workflow]
			if k.held = row == nil; !k.held && isCurrent(k.alarm, row.VersionID, row.NextAt) {
				f.add(tx, k, row, going[k.alarm.Workflow])
			}
		}
		if err := tx.AdvanceSchedules(ctx, f.schedules); err != nil {
			return err
		}
		if err := tx.InsertTicks(ctx, f.log); err != nil {
			return err
		}
		return tx.Start(ctx, f.runs)
	})
}

func lockDue(ctx context.Context, tx *engine.Tx, ids []uuid.UUID) (schedules map[uuid.UUID]*db.LockDueSchedulesRow, going map[uuid.UUID]uuid.UUID, _ error) {
	rows, err := tx.LockDueSchedules(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	schedules, going = map[uuid.UUID]*db.LockDueSchedulesRow{}, map[uuid.UUID]uuid.UUID{}
	for _, row := range rows {
		schedules[row.WorkflowID] = &row
	}
	runs, err := tx.ScheduledRunsGoing(ctx, ids)
	for _, r := range runs {
		going[r.WorkflowID] = r.ID
	}
	return schedules, going, err
}

func (f *firing) add(tx *engine.Tx, k *tick, row *db.LockDueSchedulesRow, going uuid.UUID) {
	note := func(at time.Time, outcome Outcome, runID uuid.UUID, reason string) {
		row.Ticks++
		db.Push(&f.log.WorkflowIds, row.WorkflowID)
		db.Push(&f.log.Numbers, row.Ticks)
		db.Push(&f.log.TenantIds, k.alarm.Tenant.ID)
		db.Push(&f.log.ScheduledAt, at)
		db.Push(&f.log.Outcomes, string(outcome))
		db.Push(&f.log.RunIds, runID)
		db.Push(&f.log.Reasons, reason)
	}
	if k.missed == 1 {
		note(k.alarm.At, Missed, uuid.Nil, "No server was running. Only the latest missed tick fires.")
	} else if k.missed > 1 {
		note(k.alarm.At, Missed, uuid.Nil, fmt.Sprintf("No server was running for this tick and the next %d. Only the latest missed tick fires.", k.missed-1))
	}
	switch {
	case k.refusal != "":
		note(k.due, Refused, uuid.Nil, k.refusal)
	case going != uuid.Nil && !k.overlap:
		note(k.due, Skipped, going, "The previous scheduled run was still going.")
	default:
		note(k.due, Started, k.run.ID(), "")
		db.Push(&f.runs, k.run)
	}
	db.Push(&f.schedules.WorkflowIds, row.WorkflowID)
	db.Push(&f.schedules.NextAt, k.next)
	db.Push(&f.schedules.Ticks, row.Ticks)
	next := k.alarm
	if next.At, row.NextAt = k.next, &k.next; !k.next.IsZero() {
		tx.SetAlarm(next)
	}
}

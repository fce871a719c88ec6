package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

const tickAlarm engine.AlarmKind = "tick"

// scheduleDriver keeps a row with the time of each schedule's next tick, and an alarm for that time.
var scheduleDriver = driver{
	trigger: workflow.ScheduleTrigger,
	follow:  followSchedule,
	alarm:   tickAlarm,
	workers: 500,
	handle:  (*Triggers).handleTick,
}

func followSchedule(ctx context.Context, tx *engine.Tx, w catalog.Workflow) error {
	return saveSchedule(ctx, tx, w, nil)
}

// saveSchedule brings a schedule's row and alarm into line with its workflow. paused, unless it is nil, also pauses
// or resumes it.
func saveSchedule(ctx context.Context, tx *engine.Tx, w catalog.Workflow, paused *bool) error {
	schedule := w.Definition.Triggers.Schedule()
	old, err := tx.LockSchedule(ctx, db.LockScheduleParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	if err != nil && !db.IsNoRows(err) {
		return fmt.Errorf("lock the schedule: %w", err)
	}
	if db.IsNoRows(err) && schedule == nil {
		return nil
	}

	row := old
	row.WorkflowID = w.ID
	row.TenantID = w.Tenant.ID
	row.VersionID = w.VersionID
	row.NextAt = nil
	if schedule != nil {
		row.Rule = schedule.Cron + " " + schedule.Zone.String()
		// A pause or a resume holds until the spec's own setting changes.
		if schedule.Paused != old.DeclaredPaused {
			row.Paused = schedule.Paused
		}
		row.DeclaredPaused = schedule.Paused
		if paused != nil {
			row.Paused = *paused
		}
	}
	switch {
	case schedule == nil || !w.TriggersOn() || row.Paused:
		// There is no next tick.
	case old.NextAt != nil && row.Rule == old.Rule:
		// The next tick is kept, so that a save at the moment of a tick doesn't lose it.
		row.NextAt = old.NextAt
	default:
		now, err := tx.Clock(ctx)
		if err != nil {
			return fmt.Errorf("read the database's clock: %w", err)
		}
		row.NextAt = new(schedule.Next(now))
	}

	moveAlarm(tx, tickAlarm, w, old.VersionID, old.NextAt, row.NextAt)
	if err := tx.SaveSchedule(ctx, db.SaveScheduleParams(row)); err != nil {
		return fmt.Errorf("save the schedule: %w", err)
	}
	return nil
}

// requireSchedule returns the settings of a workflow's schedule, or refuses a workflow that has none.
func requireSchedule(w catalog.Workflow) (*workflow.Schedule, error) {
	schedule := w.Definition.Triggers.Schedule()
	if schedule == nil {
		return nil, problem.New(problem.NotFound,
			"The workflow %q has no schedule. Set triggers.schedule.enabled to true, and give it a cron expression.", w.Name)
	}
	return schedule, nil
}

// Schedule is a workflow's schedule with its current state.
type Schedule struct {
	*workflow.Schedule
	Paused bool
	// Times lists the next ticks. It is empty while the schedule is paused or the workflow is disabled.
	Times []time.Time
}

// Schedule reads the state of a workflow's schedule.
func (t *Triggers) Schedule(ctx context.Context, w catalog.Workflow) (Schedule, error) {
	settings, err := requireSchedule(w)
	if err != nil {
		return Schedule{}, err
	}
	row, err := t.queries.GetSchedule(ctx, db.GetScheduleParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	if err != nil {
		return Schedule{}, fmt.Errorf("read the schedule: %w", err)
	}
	s := Schedule{Schedule: settings, Paused: row.Paused}
	if row.NextAt != nil {
		const laterTicks = 4
		s.Times = append([]time.Time{row.NextAt.In(s.Zone)}, s.Upcoming(*row.NextAt, laterTicks)...)
	}
	return s, nil
}

// SetPaused pauses or resumes a schedule, without making a version. The ticks of a pause are not made up for.
func (t *Triggers) SetPaused(ctx context.Context, caller access.Caller, ref string, paused bool) (catalog.Workflow, error) {
	return t.withTenantLock(ctx, caller.Tenant, ref, func(tx *engine.Tx, w catalog.Workflow) error {
		if _, err := requireSchedule(w); err != nil {
			return err
		}
		action := "workflow.resume"
		if paused {
			action = "workflow.pause"
		}
		tx.Record(audit.NewEntry(caller, action, w.Name, "Its schedule"))
		return saveSchedule(ctx, tx, w, &paused)
	})
}

// RunNow starts a run as a tick would, even if the schedule is paused or the workflow is disabled.
func (t *Triggers) RunNow(ctx context.Context, caller access.Caller, w catalog.Workflow) (uuid.UUID, error) {
	schedule, err := requireSchedule(w)
	if err != nil {
		return uuid.Nil, err
	}
	if err := engine.MayStartByHand(w); err != nil {
		return uuid.Nil, err
	}
	launch := scheduledLaunch(w, schedule, time.Now())
	launch.By = &caller
	prepared, err := t.engine.Prepare(ctx, launch)
	if err != nil {
		return uuid.Nil, err
	}
	err = t.engine.Transact(ctx, func(tx *engine.Tx) error {
		// The lock keeps a tick from starting a run between the check and the start.
		if _, err := tx.LockSchedule(ctx, db.LockScheduleParams{TenantID: w.Tenant.ID, WorkflowID: w.ID}); err != nil {
			return fmt.Errorf("lock the schedule: %w", err)
		}
		unfinished, err := unfinishedScheduledRuns(ctx, tx, []uuid.UUID{w.ID})
		if err != nil {
			return err
		}
		if id, found := unfinished[w.ID]; found && !schedule.Overlap {
			return problem.New(problem.Conflict,
				"No run was started, because the scheduled run %s is still going. "+
					"Wait for it, cancel it, or set triggers.schedule.overlap.", id)
		}
		return tx.Start(ctx, []*engine.Prepared{prepared})
	})
	if err != nil {
		return uuid.Nil, err
	}
	return prepared.ID(), nil
}

func scheduledLaunch(w catalog.Workflow, schedule *workflow.Schedule, at time.Time) engine.Launch {
	inputs, payload := w.Definition.ScheduledInputs(schedule, at)
	return engine.Launch{Workflow: w, Inputs: inputs, Payload: payload, Trigger: run.TriggerSchedule}
}

// unfinishedScheduledRuns maps each of the workflows that has a scheduled run still going to one such run.
func unfinishedScheduledRuns(ctx context.Context, tx *engine.Tx, workflowIDs []uuid.UUID) (map[uuid.UUID]uuid.UUID, error) {
	rows, err := tx.ScheduledRunsGoing(ctx, workflowIDs)
	if err != nil {
		return nil, fmt.Errorf("find unfinished scheduled runs: %w", err)
	}
	runs := make(map[uuid.UUID]uuid.UUID, len(rows))
	for _, row := range rows {
		runs[row.WorkflowID] = row.ID
	}
	return runs, nil
}

package trigger

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/audit"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

// followSchedule keeps the next tick unless the rule has changed, so a save at the moment of a tick doesn't lose it.
func followSchedule(ctx context.Context, tx *engine.Tx, w catalog.Workflow, pause *bool) error {
	old, err := tx.LockSchedule(ctx, db.LockScheduleParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	s := w.Definition.Triggers.Schedule
	switch absent := db.IsNoRows(err); {
	case absent && s == nil:
		return nil
	case !absent && err != nil:
		return err
	}
	row := old
	row.WorkflowID, row.TenantID, row.VersionID, row.NextAt = w.ID, w.Tenant.ID, w.VersionID, nil
	if s != nil {
		if row.Rule, row.DeclaredPaused = s.Cron+" "+s.Zone.String(), s.Paused; s.Paused != old.DeclaredPaused {
			row.Paused = s.Paused
		}
		row.Paused = *cmp.Or(pause, &row.Paused)
	}
	if s != nil && w.TriggersOn() && !row.Paused {
		if row.NextAt = old.NextAt; old.NextAt == nil || row.Rule != old.Rule {
			now, err := tx.Clock(ctx)
			if err != nil {
				return err
			}
			row.NextAt = new(s.Next(now))
		}
	}
	moveAlarm(tx, tickAlarm, w, old.VersionID, old.NextAt, row.NextAt)
	return tx.SaveSchedule(ctx, db.SaveScheduleParams(row))
}

func scheduleOf(w catalog.Workflow) (*workflow.Schedule, error) {
	if s := w.Definition.Triggers.Schedule; s != nil {
		return s, nil
	}
	return nil, problem.New(problem.NotFound, "The workflow %q has no schedule. Set triggers.schedule.enabled to true, and give it a cron expression.", w.Name)
}

// Schedule is a workflow's, as it stands.
type Schedule struct {
	*workflow.Schedule
	Paused bool
	// Times lists the next ticks. It is empty while the schedule is paused or the workflow disabled.
	Times []time.Time
}

// Schedule reads a workflow's.
func (t *Triggers) Schedule(ctx context.Context, w catalog.Workflow) (s Schedule, err error) {
	if s.Schedule, err = scheduleOf(w); err != nil {
		return s, err
	}
	row, err := t.queries.GetSchedule(ctx, db.GetScheduleParams{TenantID: w.Tenant.ID, WorkflowID: w.ID})
	if s.Paused = row.Paused; row.NextAt != nil {
		s.Times = append([]time.Time{row.NextAt.In(s.Zone)}, s.Upcoming(*row.NextAt, 4)...)
	}
	return s, err
}

// inTurn gives do the workflow as it is, and keeps it from being saved meanwhile.
func (t *Triggers) inTurn(ctx context.Context, caller access.Caller, ref string, do func(*engine.Tx, catalog.Workflow) error) (w catalog.Workflow, _ error) {
	err := t.engine.Transact(ctx, func(tx *engine.Tx) (err error) {
		if err := tx.LockTenant(ctx, caller.Tenant.ID); err != nil {
			return err
		}
		if w, err = t.catalog.WorkflowIn(ctx, tx.Queries, caller.Tenant, ref); err != nil {
			return err
		}
		return do(tx, w)
	})
	return w, err
}

// SetPaused pauses or resumes a schedule, and makes no version. The ticks of a pause are not made up for.
func (t *Triggers) SetPaused(ctx context.Context, caller access.Caller, ref string, paused bool) (catalog.Workflow, error) {
	return t.inTurn(ctx, caller, ref, func(tx *engine.Tx, w catalog.Workflow) error {
		if _, err := scheduleOf(w); err != nil {
			return err
		}
		action := "workflow.resume"
		if paused {
			action = "workflow.pause"
		}
		tx.Record(audit.NewEntry(caller, action, w.Name, "Its schedule"))
		return followSchedule(ctx, tx, w, &paused)
	})
}

// RunNow starts a run as a tick would, even if the schedule is paused or the workflow disabled.
func (t *Triggers) RunNow(ctx context.Context, caller access.Caller, w catalog.Workflow) (uuid.UUID, error) {
	s, err := scheduleOf(w)
	if err = cmp.Or(err, engine.MayStartByHand(w)); err != nil {
		return uuid.Nil, err
	}
	inputs, payload := w.Definition.ScheduledInputs(s, time.Now())
	prepared, err := t.engine.Prepare(ctx, engine.Launch{Workflow: w, Inputs: inputs, Payload: payload, Trigger: run.TriggerSchedule, By: &caller})
	if err != nil {
		return uuid.Nil, err
	}
	return prepared.ID(), t.engine.Transact(ctx, func(tx *engine.Tx) error {
		if _, err := tx.LockSchedule(ctx, db.LockScheduleParams{TenantID: w.Tenant.ID, WorkflowID: w.ID}); err != nil {
			return err
		}
		going, err := tx.ScheduledRunsGoing(ctx, []uuid.UUID{w.ID})
		if err == nil && going != nil && !s.Overlap {
			err = problem.New(problem.Conflict, "No run was started, because the scheduled run %s is still going. Wait for it, cancel it, or set triggers.schedule.overlap.", going[0].ID)
		}
		if err != nil {
			return err
		}
		return tx.Start(ctx, []*engine.Prepared{prepared})
	})
}

// Tick is a time at which a schedule was due.
type Tick struct {
	ScheduledAt time.Time
	Outcome     Outcome
	Reason      string
	// Run is the one that it started, or was skipped for; uuid.Nil if there is none.
	Run       uuid.UUID
	RunStatus run.Status
	// Number counts the workflow's ticks.
	Number int
}

// Ticks returns a page of a workflow's latest.
func (t *Triggers) Ticks(ctx context.Context, w catalog.Workflow, page paging.Request) (paging.Page[Tick], error) {
	before, err := page.BeforeNumber()
	if err != nil {
		return paging.Page[Tick]{}, err
	}
	rows, err := t.queries.ListTicks(ctx, db.ListTicksParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Before: before, Count: page.Fetch()})
	ticks := make([]Tick, len(rows))
	for i, row := range rows {
		ticks[i] = Tick{row.ScheduledAt, Outcome(row.Outcome), row.Reason, *cmp.Or(row.RunID, &uuid.Nil), run.Status(row.Status), row.Number}
	}
	return paging.Cut(page, ticks, func(t Tick) any { return t.Number }), err
}

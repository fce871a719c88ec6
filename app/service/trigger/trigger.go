// Package trigger starts runs without a person: from webhooks, schedules and polls.
//
// A delivery, a tick and a polled item each make exactly one run, because whatever
// marks one as dealt with is written in the transaction that creates the run.
package trigger

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

// Triggers is the service.
type Triggers struct {
	engine  *engine.Engine
	catalog *catalog.Catalog
	queries *db.Queries

	ticks      batcher[*tick]
	deliveries batcher[logged]
}

// New returns the triggers of an engine's workflows.
func New(pool *pgxpool.Pool, e *engine.Engine) *Triggers {
	t := &Triggers{engine: e, catalog: e.Catalog, queries: db.New(pool)}
	t.ticks.do, t.deliveries.do = t.fire, t.log
	return t
}

// Follow brings a workflow's schedule, poll and concurrency limit into line with it, in the transaction that changes it.
func (t *Triggers) Follow(ctx context.Context, tx pgx.Tx, w catalog.Workflow) error {
	return t.engine.Join(ctx, tx, func(tx *engine.Tx) error {
		if err := followSchedule(ctx, tx, w, nil); err != nil {
			return err
		}
		if err := followPoll(ctx, tx, w); err != nil {
			return err
		}
		return tx.FollowLimit(ctx, w)
	})
}

// Ring is the engine's listener.
func (t *Triggers) Ring(ctx context.Context, alarm engine.Alarm, now time.Time) error {
	w, err := t.catalog.WorkflowAt(ctx, alarm.Tenant, alarm.Workflow, alarm.Version)
	switch {
	case err != nil:
		return err
	case alarm.For == engine.TickAlarm:
		return t.tick(ctx, w, alarm, now)
	default:
		return t.poll(ctx, w, alarm, now)
	}
}

// moveAlarm replaces the job that a row stood for by the one that it stands for now. A nil time has none.
func moveAlarm(tx *engine.Tx, kind engine.AlarmKind, w catalog.Workflow, oldVersion int64, old, next *time.Time) {
	alarm := engine.Alarm{For: kind, Tenant: w.Tenant, Workflow: w.ID, Version: w.VersionID}
	if old != nil && next != nil && old.Equal(*next) && oldVersion == w.VersionID {
		return
	}
	if next != nil {
		alarm.At = *next
		tx.SetAlarm(alarm)
	}
	if old != nil {
		alarm.Version, alarm.At = oldVersion, *old
		tx.ClearAlarm(alarm)
	}
}

func isCurrent(alarm engine.Alarm, version int64, next *time.Time) bool {
	return alarm.Version == version && next != nil && next.Equal(alarm.At)
}

// reasonFor puts a refusal in a log's words. It is "" for no error, and for one that is Millrace's own or may pass.
func reasonFor(err error) string {
	if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Code != problem.Unavailable {
		return value.Printable(value.Shorten(refusal.Error(), 1000))
	}
	return ""
}

func push[T any](column *[]T, v T) { *column = append(*column, v) }

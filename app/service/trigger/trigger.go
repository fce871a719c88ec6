// Package trigger starts runs without a person: from webhooks, schedules and polls.
//
// A delivery, a tick and a polled item each make exactly one run, because whatever
// marks one as dealt with is written in the transaction that creates the run.
package trigger

import (
	"context"
	"errors"
	"time"

	"millrace/app/adapter/background"
	"millrace/app/adapter/batch"
	"millrace/app/adapter/callback"
	"millrace/app/adapter/outbound"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

// batchTimeout bounds the write of one batch of ticks or deliveries.
const batchTimeout = time.Minute

// The kinds of alarm.
const (
	tickAlarm engine.AlarmKind = "tick"
	pollAlarm engine.AlarmKind = "poll"
)

// Config is what Triggers is made of.
type Config struct {
	Pool *pgxpool.Pool
	// Engine must not have been started.
	Engine  *engine.Engine
	Catalog *catalog.Catalog
	// Loops must stop only after the engine has.
	Loops     *background.Group
	Client    *outbound.Client
	Callbacks callback.Addresses
	// URL is the server's public address, and Env what templates read as env.
	URL string
	Env *value.Object
}

// Triggers starts the runs of webhooks, schedules and polls, and takes callbacks.
type Triggers struct {
	engine    *engine.Engine
	catalog   *catalog.Catalog
	queries   *db.Queries
	client    *outbound.Client
	callbacks callback.Addresses
	url       string
	env       *value.Object

	ticks      *batch.Batcher[*tick]
	deliveries *batch.Batcher[logged]
}

// New returns the triggers of an engine's workflows, and has the engine pass them their alarms.
func New(config Config) *Triggers {
	t := &Triggers{
		engine:    config.Engine,
		catalog:   config.Catalog,
		queries:   db.New(config.Pool),
		client:    config.Client,
		callbacks: config.Callbacks,
		url:       config.URL,
		env:       config.Env,
	}
	t.ticks = batch.Start(config.Loops, batch.Config[*tick]{Name: "fire ticks", Write: t.fire, Timeout: batchTimeout})
	t.deliveries = batch.Start(config.Loops, batch.Config[logged]{Name: "log deliveries", Write: t.log, Timeout: batchTimeout})
	t.handleAlarms(tickAlarm, 500, t.tick)
	t.handleAlarms(pollAlarm, 200, t.poll)
	return t
}

// handleAlarms gives handle each alarm of a kind, with the version of the workflow that set it.
func (t *Triggers) handleAlarms(
	kind engine.AlarmKind, workers int, handle func(context.Context, catalog.Workflow, engine.Alarm, time.Time) error,
) {
	t.engine.HandleAlarms(engine.AlarmHandler{
		Kind:    kind,
		Workers: workers,
		Handle: func(ctx context.Context, alarm engine.Alarm, now time.Time) error {
			w, err := t.catalog.WorkflowAt(ctx, alarm.Tenant, alarm.Workflow, alarm.Version)
			if err != nil {
				return err
			}
			return handle(ctx, w, alarm, now)
		},
	})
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
		return tx.SyncLimit(ctx, w)
	})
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

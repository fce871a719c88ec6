package engine

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"millrace/app/core/run"
	"millrace/app/service/ratelimit"
	"millrace/db"
)

// wakeUp is the job that a place in a credential's line turns into. It is stored as JSON, and has one of its fields set.
type wakeUp struct {
	Task  *target `json:"task,omitempty"`
	Alarm *Alarm  `json:"alarm,omitempty"`
}

// changeLine notes an effect on a credential's line, and returns false for any other effect.
func (t *transaction) changeLine(r *lockedRun, effect run.Effect) bool {
	switch e := effect.(type) {
	case run.JoinLine:
		t.joinLine(ratelimit.Wait{
			Work:     run.VisitRef{Run: r.id, Visit: e.Visit, Part: e.Part}.Key(),
			TenantID: r.tenant.ID,
			Throttle: e.Throttle,
			Since:    e.Since,
			Job:      db.EncodeJSON(wakeUp{Task: &target{RunID: r.id, Ref: e.Ref}}),
		})
	case run.LeaveLine:
		t.lines.Leave(run.VisitRef{Run: r.id, Visit: e.Visit, Part: e.Part}.Key())
	default:
		return false
	}
	return true
}

func (t *transaction) joinLine(wait ratelimit.Wait) {
	t.lines.Join(wait)
	t.writes.notified = append(t.writes.notified, ratelimit.Changed)
}

// SetAlarmInLine has an alarm fire again when the named work's turn comes in a credential's line.
func (tx *Tx) SetAlarmInLine(alarm Alarm, work string, throttle run.Throttle) {
	tx.inner.joinLine(ratelimit.Wait{
		Work:     work,
		TenantID: alarm.Tenant.ID,
		Throttle: throttle,
		Since:    alarm.At,
		Job:      db.EncodeJSON(wakeUp{Alarm: &alarm}),
	})
}

// WakeFromLine is the Wake of a ratelimit.Config.
func (e *Engine) WakeFromLine(ctx context.Context, outer pgx.Tx, jobs []string) error {
	return e.TransactIn(ctx, outer, func(tx *Tx) error {
		for _, stored := range jobs {
			var job wakeUp
			if err := db.DecodeJSON(stored, &job); err != nil {
				return fmt.Errorf("decode the job of work that waited in line: %w", err)
			}
			if job.Alarm != nil {
				tx.Enqueue(*job.Alarm, string(job.Alarm.For))
			} else {
				tx.Enqueue(timerArgs{*job.Task}, timerQueue)
			}
		}
		return nil
	})
}

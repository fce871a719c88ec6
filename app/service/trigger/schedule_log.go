package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/db"
)

// keptTicks is how many ticks a schedule's log keeps.
const keptTicks = 200

// Tick is an entry in a schedule's log: a time at which it was due, and what came of that.
type Tick struct {
	// Number counts the workflow's ticks.
	Number      int
	ScheduledAt time.Time
	Outcome     Outcome
	Reason      string
	// Run is the run that the tick started, or was skipped for. It is uuid.Nil if there is none.
	Run       uuid.UUID
	RunStatus run.Status
}

// Ticks returns a page of a schedule's log, newest first.
func (t *Triggers) Ticks(ctx context.Context, w catalog.Workflow, page paging.Request) (paging.Page[Tick], error) {
	before, err := page.BeforeNumber()
	if err != nil {
		return paging.Page[Tick]{}, err
	}
	params := db.ListTicksParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Before: before, Count: page.Fetch()}
	rows, err := t.queries.ListTicks(ctx, params)
	if err != nil {
		return paging.Page[Tick]{}, fmt.Errorf("list ticks: %w", err)
	}
	ticks := make([]Tick, len(rows))
	for i, row := range rows {
		ticks[i] = Tick{
			Number:      row.Number,
			ScheduledAt: row.ScheduledAt,
			Outcome:     Outcome(row.Outcome),
			Reason:      row.Reason,
			Run:         db.IDOrNil(row.RunID),
			RunStatus:   run.Status(row.Status),
		}
	}
	return paging.Cut(page, ticks, func(t Tick) any { return t.Number }), nil
}

package history

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/db"
)

// Tally counts the runs that started in a period and have ended. Tests don't count.
type Tally struct {
	From, Until                  time.Time
	Completed, Failed, Cancelled int
	// Usage is counted only when the tally is of one workflow, since a run's usage is in its parent's too.
	Usage journal.Usage
}

// Outcomes returns a tally for each of so many periods of so many hours. The last ends with the present hour.
// With no workflow, it counts all of the tenant's.
func (h *History) Outcomes(
	ctx context.Context, tenant access.Tenant, workflowID *uuid.UUID, periods, hours int,
) ([]Tally, error) {
	length := time.Duration(hours) * time.Hour
	end := time.Now().UTC().Truncate(time.Hour).Add(time.Hour)
	since := end.Add(-time.Duration(periods) * length)
	rows, err := h.queries.ListOutcomes(ctx, db.ListOutcomesParams{TenantID: tenant.ID, WorkflowID: workflowID, Since: since})
	if err != nil {
		return nil, fmt.Errorf("read the outcomes: %w", err)
	}

	tallies := make([]Tally, periods)
	for i := range tallies {
		from := since.Add(time.Duration(i) * length)
		tallies[i] = Tally{From: from, Until: from.Add(length)}
	}
	for _, row := range rows {
		period := min(int(row.Hour.Sub(since)/length), periods-1)
		tally := &tallies[period]
		tally.count(run.Status(row.Status), row.Runs)
		if workflowID != nil {
			usage := journal.Usage{Input: row.Input, Output: row.Output, NanoUSD: row.NanoUsd, Unpriced: row.Unpriced}
			tally.Usage = tally.Usage.Plus(usage)
		}
	}
	return tallies, nil
}

func (t *Tally) count(status run.Status, runs int) {
	switch status {
	case run.Completed:
		t.Completed += runs
	case run.Failed:
		t.Failed += runs
	case run.Cancelled:
		t.Cancelled += runs
	}
}

package engine

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// records reads the latest visit of each of the steps. def is the run's definition.
func (e *Engine) records(ctx context.Context, tenantID int64, runID uuid.UUID, def *workflow.Definition, steps []string) ([]step.Record, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	rows, err := e.reads.LatestVisits(ctx, db.LatestVisitsParams{TenantID: tenantID, RunID: runID, StepIds: steps, Small: smallValue})
	if err != nil {
		return nil, fmt.Errorf("read the steps' latest visits: %w", err)
	}
	records := make([]step.Record, len(rows))
	for i, row := range rows {
		s := def.Step(row.StepID)
		records[i] = step.Record{Step: row.StepID, Status: run.Status(row.Status), Error: row.Error, Hidden: s.Hidden()}
		if s.Foreach != nil {
			records[i].FailedItems = &row.FailedItems
		}
		if err := e.readOutput(ctx, tenantID, runID, row, &records[i]); err != nil {
			return nil, fmt.Errorf("read the output of the step %q: %w", row.StepID, err)
		}
	}
	return records, nil
}

func (e *Engine) readOutput(ctx context.Context, tenantID int64, runID uuid.UUID, row db.LatestVisitsRow, into *step.Record) (err error) {
	switch {
	case row.StoredItems != "":
		var items run.StoredItems
		if err := decode(row.StoredItems, &items); err != nil {
			return err
		}
		into.Stored = e.storedList(ctx, tenantID, row.StepID, items)
		if into.Hidden != nil {
			into.Sealed, err = e.sealedInItems(ctx, tenantID, items)
		}
	case row.Large:
		read := func(ctx context.Context) (string, error) {
			return e.reads.VisitOutput(ctx, db.VisitOutputParams{TenantID: tenantID, RunID: runID, Number: row.Number})
		}
		into.Output, err = e.cached(ctx, valueKey{run: runID, kind: "output", number: row.Number}, read, value.JSON.Value)
	default:
		into.Output, err = value.JSON(row.Output).Value()
	}
	return err
}

// keptVisit reads how a visit of another run ended, for a visit of this one to end in the same way.
func (j *job) keptVisit(ctx context.Context, runID uuid.UUID, number int) (run.Kept, error) {
	row, err := j.reads.VisitOutcome(ctx, db.VisitOutcomeParams{TenantID: j.row.TenantID, RunID: runID, Number: number})
	if err != nil {
		return run.Kept{}, fmt.Errorf("read visit %d of run %s: %w", number, runID, err)
	}
	kept := run.Kept{Output: value.JSON(row.Output), Branch: row.Branch, Error: row.Error, Items: row.Items, FailedItems: row.FailedItems}
	err = decode(row.StoredItems, &kept.Stored)
	return kept, err
}

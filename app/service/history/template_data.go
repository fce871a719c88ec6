package history

import (
	"context"
	"fmt"
	"math"

	"github.com/google/uuid"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// The methods in this file read a run's data for its steps. Sensitive parts are still sealed in it,
// and large values are shared with other callers, so nothing that they return may be changed.

// SharedInputs returns what templates read as inputs.
func (h *History) SharedInputs(ctx context.Context, tenant access.Tenant, id uuid.UUID) (any, error) {
	key := valueKey{run: id, kind: "inputs"}
	return h.values.measureAndGet(ctx, key, h.measureRunData(tenant, id), func(ctx context.Context) (string, error) {
		row, err := h.queries.RunData(ctx, db.RunDataParams{TenantID: tenant.ID, ID: id})
		return row.Inputs, err
	})
}

// SharedPayload returns what templates read as trigger.
func (h *History) SharedPayload(ctx context.Context, tenant access.Tenant, id uuid.UUID) (any, error) {
	key := valueKey{run: id, kind: "payload"}
	return h.values.measureAndGet(ctx, key, h.measureRunData(tenant, id), func(ctx context.Context) (string, error) {
		row, err := h.queries.RunData(ctx, db.RunDataParams{TenantID: tenant.ID, ID: id})
		return row.Payload, err
	})
}

// Request returns what templates read as request, or nil if the run has none.
func (h *History) Request(ctx context.Context, tenant access.Tenant, id uuid.UUID) (*value.Object, error) {
	request, err := h.queries.RunRequest(ctx, db.RunRequestParams{TenantID: tenant.ID, ID: id})
	if err != nil {
		return nil, err
	}
	return value.JSON(request).Object()
}

// measureRunData measures a run's inputs and payload together, since they are read together.
func (h *History) measureRunData(tenant access.Tenant, id uuid.UUID) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		return h.queries.RunDataBytes(ctx, db.RunDataBytesParams{TenantID: tenant.ID, ID: id})
	}
}

// SharedState returns what templates read as state.
func (h *History) SharedState(ctx context.Context, tenant access.Tenant, id uuid.UUID) (any, error) {
	measure := func(ctx context.Context) (int, error) {
		return h.queries.StateReadBytes(ctx, db.StateReadBytesParams{TenantID: tenant.ID, RunID: id})
	}
	return h.values.measureAndGet(ctx, valueKey{run: id, kind: "state"}, measure, func(ctx context.Context) (string, error) {
		return h.queries.StateRead(ctx, db.StateReadParams{TenantID: tenant.ID, RunID: id})
	})
}

// StepRecords returns what templates read as steps: the latest visit of each of the named ones. def is the run's.
func (h *History) StepRecords(
	ctx context.Context, tenant access.Tenant, id uuid.UUID, def *workflow.Definition, stepIDs []string,
) ([]step.Record, error) {
	rows, err := h.latestVisits(ctx, tenant, id, stepIDs)
	if err != nil {
		return nil, fmt.Errorf("read the steps' latest visits: %w", err)
	}
	records := make([]step.Record, len(rows))
	for i, row := range rows {
		s := def.Step(row.StepID)
		records[i] = step.Record{
			Step:           row.StepID,
			Status:         run.Status(row.Status),
			Error:          row.Error,
			SensitivePaths: s.SensitivePaths(),
		}
		if s.Foreach != nil {
			records[i].FailedItems = &row.FailedItems
		}
		switch {
		case row.StoredItems != "":
			err = h.loadStoredItems(ctx, tenant, row, &records[i])
		case run.HasRefs(value.JSON(row.Output)) || row.Bytes > SmallValue && mayHoldRefs(s):
			records[i].Output, err = h.outputWithRefs(ctx, tenant, id, row)
		default:
			records[i].Output, err = h.visitOutput(ctx, tenant, id, row)
		}
		if err != nil {
			return nil, fmt.Errorf("read the output of the step %q: %w", row.StepID, err)
		}
	}
	return records, nil
}

// latestVisits asks the database only if this server doesn't remember them all.
func (h *History) latestVisits(
	ctx context.Context, tenant access.Tenant, id uuid.UUID, stepIDs []string,
) ([]db.LatestVisitsRow, error) {
	rows := make([]db.LatestVisitsRow, len(stepIDs))
	for i, stepID := range stepIDs {
		row, found := recall[db.LatestVisitsRow](h, stepKey(id, stepID))
		if !found {
			params := db.LatestVisitsParams{TenantID: tenant.ID, RunID: id, StepIds: stepIDs, Small: SmallValue}
			return h.queries.LatestVisits(ctx, params)
		}
		rows[i] = row
	}
	return rows, nil
}

func (h *History) visitOutput(ctx context.Context, tenant access.Tenant, id uuid.UUID, row db.LatestVisitsRow) (any, error) {
	if row.Bytes <= SmallValue {
		return value.JSON(row.Output).Value()
	}
	key := valueKey{run: id, kind: "output", visit: row.Number}
	return h.values.get(ctx, key, row.Bytes, func(ctx context.Context) (string, error) {
		return h.queries.VisitOutput(ctx, db.VisitOutputParams{TenantID: tenant.ID, RunID: id, Number: row.Number})
	})
}

// loadStoredItems is for a foreach whose outputs add up to more than one value can hold.
// Its visit points at the rows of its items, which templates read one at a time.
func (h *History) loadStoredItems(ctx context.Context, tenant access.Tenant, row db.LatestVisitsRow, record *step.Record) error {
	var items run.StoredItems
	if err := db.DecodeJSON(row.StoredItems, &items); err != nil {
		return err
	}
	record.Stored = h.storedList(ctx, tenant, row.StepID, items)
	if record.SensitivePaths == nil {
		return nil
	}
	// A later step has to mask the sensitive values of all the items, whichever of them it reads.
	key := valueKey{run: items.Run, kind: "sealed", visit: items.Visit}
	sealed, err := h.values.get(ctx, key, SmallValue, func(ctx context.Context) (string, error) {
		texts, err := h.queries.SealedInItems(ctx, db.SealedInItemsParams{TenantID: tenant.ID, RunID: items.Run, Visit: items.Visit})
		return string(value.Encode(value.List(texts))), err
	})
	record.Sealed, _ = sealed.([]any)
	return err
}

func (h *History) storedList(
	ctx context.Context, tenant access.Tenant, stepID string, items run.StoredItems,
) *template.StoredList {
	readItem := func(index int) (any, error) {
		params := partParams(tenant, run.VisitRef{Run: items.Run, Visit: items.Visit, Part: run.Part{Item: index + 1}})
		params.Most = math.MaxInt32 // A template drops each item before it reads the next, so no memory is taken.
		output, err := db.RetryTransient(ctx, func() (value.JSON, error) {
			part, err := h.queries.GetPart(ctx, params)
			if err != nil {
				return "", err
			}
			return h.expand(ctx, tenant, value.JSON(part.Output))
		})
		if err != nil {
			return nil, fmt.Errorf("read item %d of the step %q: %w", index, stepID, err)
		}
		return output.Value()
	}
	tooLarge := fmt.Errorf(
		"the outputs of the step %q are together larger than the limit of %d MiB, so they can't be read as one list; "+
			"read one item, as in steps.%[1]s.output.0, or steps.%[1]s.output.length, or have each item give less",
		stepID, value.MaxBytes>>20)
	return &template.StoredList{Len: items.Count, Item: readItem, TooLarge: tooLarge}
}

// Item returns an item of a foreach's list.
func (h *History) Item(ctx context.Context, tenant access.Tenant, at run.VisitRef) (run.Item, error) {
	if items, found := recall[[]run.Item](h, recentKey{VisitRef: run.VisitRef{Run: at.Run, Visit: at.Visit}}); found {
		return items[at.Item-1], nil
	}
	row, err := h.queries.GetItem(ctx, db.GetItemParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item})
	if err != nil {
		return run.Item{}, fmt.Errorf("read item %d: %w", at.Item, err)
	}
	item := run.Item{Value: value.JSON(row.Value), Key: row.Key}
	if err := db.DecodeJSON(row.Earlier, &item.Earlier); err != nil {
		return run.Item{}, fmt.Errorf("decode item %d: %w", at.Item, err)
	}
	return item, nil
}

// PartOutput returns the stored output of an item or a round (see Expand), or "" if that has not completed.
func (h *History) PartOutput(ctx context.Context, tenant access.Tenant, at run.VisitRef) (value.JSON, error) {
	if output, found := recall[value.JSON](h, recentKey{VisitRef: at}); found {
		return output, nil
	}
	row, err := h.partRow(ctx, partParams(tenant, at))
	if err != nil && !db.IsNoRows(err) {
		return "", fmt.Errorf("read an output of run %s: %w", at.Run, err)
	}
	if run.Status(row.Status) != run.Completed {
		return "", nil
	}
	return value.JSON(row.Output), nil
}

// partRow reads the row a second time if its output is large, after it has taken memory for that.
func (h *History) partRow(ctx context.Context, params db.GetPartParams) (db.GetPartRow, error) {
	params.Most = inlineData
	row, err := h.queries.GetPart(ctx, params)
	if err != nil || row.Bytes <= params.Most {
		return row, err
	}
	if err := memory.TakeForText(ctx, row.Bytes); err != nil {
		return row, err
	}
	params.Most = row.Bytes
	return h.queries.GetPart(ctx, params)
}

// VisitOutcome reads how a visit ended, so that a visit of a retry can end in the same way. The output is as it is stored.
func (h *History) VisitOutcome(ctx context.Context, tenant access.Tenant, id uuid.UUID, visit int) (run.Kept, error) {
	row, err := h.queries.VisitOutcome(ctx, db.VisitOutcomeParams{TenantID: tenant.ID, RunID: id, Number: visit})
	if err != nil {
		return run.Kept{}, fmt.Errorf("read visit %d of run %s: %w", visit, id, err)
	}
	kept := run.Kept{
		Output: value.JSON(row.Output), Branch: row.Branch, Error: row.Error, Items: row.Items, FailedItems: row.FailedItems,
	}
	if err := db.DecodeJSON(row.StoredItems, &kept.Stored); err != nil {
		return run.Kept{}, fmt.Errorf("decode visit %d of run %s: %w", visit, id, err)
	}
	return kept, nil
}

// LatestOutcome is VisitOutcome for a step's latest visit. It returns nil unless that has completed or failed.
// The output is expanded, because it is for an unrelated run, which may outlast this one's children.
func (h *History) LatestOutcome(ctx context.Context, tenant access.Tenant, id uuid.UUID, stepID string) (*run.Kept, error) {
	rows, err := h.queries.LatestVisits(ctx, db.LatestVisitsParams{TenantID: tenant.ID, RunID: id, StepIds: []string{stepID}})
	if err != nil {
		return nil, fmt.Errorf("look for the step %q in run %s: %w", stepID, id, err)
	}
	if len(rows) == 0 {
		return nil, nil
	}
	if status := run.Status(rows[0].Status); status != run.Completed && status != run.Failed {
		return nil, nil
	}
	kept, err := h.VisitOutcome(ctx, tenant, id, rows[0].Number)
	if err != nil {
		return nil, err
	}
	kept.Output, err = h.Expand(ctx, tenant, kept.Output)
	if err != nil {
		return nil, err
	}
	return &kept, nil
}

package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// Part is an item of a foreach, or a round of a loop.
type Part struct {
	run.Part
	Status   run.Status
	Attempts int
	Error    string
	// Label is the start of the item's value.
	Label string
	// Reason says what an open part waits for.
	Reason string
	// HasMissingPaths is set if a template took a missing path as empty.
	HasMissingPaths bool
	// Decision is set if the query asked for it, and the part is an approval's.
	Decision *Decision
}

// PartsQuery says which of a visit's parts to read, and how much of each.
type PartsQuery struct {
	OnlyFailed, Decisions bool
}

// Parts returns a page of a visit's items and rounds, in their own order, with those in progress among them.
func (h *History) Parts(
	ctx context.Context, tenant access.Tenant, at run.VisitRef, query PartsQuery, page paging.Request,
) (paging.Page[Part], error) {
	tasks, err := h.openTasks(ctx, tenant, at)
	if err != nil {
		return paging.Page[Part]{}, err
	}
	var after run.Part
	after.Item, after.Round, err = page.AfterPair()
	if err != nil {
		return paging.Page[Part]{}, err
	}
	parts, err := h.endedParts(ctx, db.ListPartsParams{
		TenantID:    tenant.ID,
		RunID:       at.Run,
		Visit:       at.Visit,
		AfterItem:   after.Item,
		AfterRound:  after.Round,
		OnlyFailed:  query.OnlyFailed,
		WithOutputs: query.Decisions,
		Count:       page.Fetch(),
	})
	if err != nil {
		return paging.Page[Part]{}, err
	}
	tasks = slices.DeleteFunc(tasks, func(t run.Task) bool { return compareParts(t.Part, after) <= 0 })
	if len(tasks) > 0 && !query.OnlyFailed {
		open, err := h.openParts(ctx, tenant, at, tasks)
		if err != nil {
			return paging.Page[Part]{}, err
		}
		parts = append(parts, open...)
	}

	// A part that ended between the two reads is there twice. The ended one comes first, and is kept.
	slices.SortStableFunc(parts, func(a, b Part) int { return compareParts(a.Part, b.Part) })
	parts = slices.CompactFunc(parts, func(a, b Part) bool { return a.Part == b.Part })
	return paging.Cut(page, parts, func(p Part) any { return fmt.Sprintf("%d.%d", p.Item, p.Round) }), nil
}

func (h *History) endedParts(ctx context.Context, params db.ListPartsParams) ([]Part, error) {
	rows, err := h.queries.ListParts(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("list the visit's items and rounds: %w", err)
	}
	parts := make([]Part, len(rows))
	for i, row := range rows {
		parts[i] = Part{
			Part:            run.Part{Item: row.Item, Round: row.Round},
			Status:          run.Status(row.Status),
			Attempts:        row.Attempts,
			Error:           row.Error,
			Label:           row.Label,
			HasMissingPaths: row.Noted,
			Decision:        decisionIn(value.JSON(row.Output)),
		}
	}
	return parts, nil
}

func (h *History) openParts(ctx context.Context, tenant access.Tenant, at run.VisitRef, tasks []run.Task) ([]Part, error) {
	parts := make([]Part, len(tasks))
	items := make([]int, len(tasks))
	for i, t := range tasks {
		parts[i] = Part{Part: t.Part, Status: t.Status(), Attempts: t.Attempts, Error: t.Error, Reason: waitReason(t)}
		items[i] = t.Item
	}
	rows, err := h.queries.ItemLabels(ctx, db.ItemLabelsParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Items: items})
	if err != nil {
		return nil, fmt.Errorf("read the items' labels: %w", err)
	}
	for _, row := range rows {
		parts[slices.Index(items, row.Item)].Label = row.Label
	}
	return parts, nil
}

func compareParts(a, b run.Part) int { return cmp.Or(a.Item-b.Item, a.Round-b.Round) }

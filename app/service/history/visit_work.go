package history

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// RequestStreamKey is the key of the streamed text that shows what a running attempt has sent.
const RequestStreamKey = "(request)"

// Work is what went into and came out of a visit, an item or a round.
type Work struct {
	Item, Output value.JSON
	// OutputNote says why there is no Output.
	OutputNote string
	Attempts   paging.Page[Attempt]
	// Running is set while an attempt is running.
	Running bool
	// LiveOutput is the end of what a running command has printed.
	LiveOutput string
	// PendingRequest is the rendered fields of a running attempt whose answer is slow to come.
	PendingRequest value.JSON
}

// Attempt is one job that has ended.
type Attempt struct {
	// Number counts all of the visit's jobs, and Ordinal only the attempts at this work.
	Number, Ordinal int
	Stage           run.Stage
	// Child is the run that it started, if it did.
	Child                           uuid.UUID
	Input, Output                   value.JSON
	Notes                           []string
	Error, Log                      string
	QueuedAt, StartedAt, FinishedAt time.Time
}

// Work reads an output, and a page of the attempts that led to it.
func (h *History) Work(ctx context.Context, tenant access.Tenant, at run.VisitRef, page paging.Request) (Work, error) {
	tasks, err := h.openTasks(ctx, tenant, at)
	if err != nil {
		return Work{}, err
	}
	var work Work
	for _, task := range tasks {
		// An agent's turn that has begun is shown by its transcript.
		if task.Part != at.Part || task.Status() != run.Running || task.Entries > 0 {
			continue
		}
		if err := h.loadRunning(ctx, tenant, at, task.Try, &work); err != nil {
			return Work{}, err
		}
	}
	if err := h.loadOutput(ctx, tenant, at, &work); err != nil {
		return Work{}, err
	}
	item, err := h.queries.GetItem(ctx, db.GetItemParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item})
	if err != nil && !db.IsNoRows(err) {
		return Work{}, fmt.Errorf("read the item: %w", err)
	}
	work.Item = value.JSON(item.Value)
	work.Attempts, err = h.attempts(ctx, tenant, at, page)
	return work, err
}

func (h *History) loadRunning(ctx context.Context, tenant access.Tenant, at run.VisitRef, try int, work *Work) error {
	chunk, err := h.queries.LatestChunk(ctx, db.LatestChunkParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Try: try})
	if err != nil && !db.IsNoRows(err) {
		return fmt.Errorf("read streamed text: %w", err)
	}
	work.Running = true
	if chunk.Key == RequestStreamKey {
		work.PendingRequest = value.JSON(chunk.Text)
	} else {
		work.LiveOutput = chunk.Text
	}
	return nil
}

// loadOutput leaves the output empty for work that has not ended.
func (h *History) loadOutput(ctx context.Context, tenant access.Tenant, at run.VisitRef, work *Work) error {
	if at.Part != (run.Part{}) {
		part, err := h.partRow(ctx, partParams(tenant, at))
		if err != nil && !db.IsNoRows(err) {
			return fmt.Errorf("read the output: %w", err)
		}
		work.Output, err = h.shownOutput(ctx, tenant, part.Output)
		return err
	}
	visit, err := h.queries.VisitOutcome(ctx, db.VisitOutcomeParams{TenantID: tenant.ID, RunID: at.Run, Number: at.Visit})
	if err != nil && !db.IsNoRows(err) {
		return fmt.Errorf("read the output: %w", err)
	}
	if visit.StoredItems != "" {
		work.OutputNote = OversizedOutputNote
	}
	work.Output, err = h.shownOutput(ctx, tenant, visit.Output)
	return err
}

func partParams(tenant access.Tenant, at run.VisitRef) db.GetPartParams {
	return db.GetPartParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round}
}

func (h *History) attempts(
	ctx context.Context, tenant access.Tenant, at run.VisitRef, page paging.Request,
) (paging.Page[Attempt], error) {
	before, err := page.BeforeNumber()
	if err != nil {
		return paging.Page[Attempt]{}, err
	}
	rows, err := h.queries.ListAttempts(ctx, db.ListAttemptsParams{
		TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round, Before: before, Count: page.Fetch(),
	})
	if err != nil {
		return paging.Page[Attempt]{}, fmt.Errorf("list attempts: %w", err)
	}
	attempts := make([]Attempt, len(rows))
	for i, row := range rows {
		output, err := h.shownOutput(ctx, tenant, row.Output)
		if err != nil {
			return paging.Page[Attempt]{}, err
		}
		attempts[i] = Attempt{
			Number:     row.Number,
			Ordinal:    row.Ordinal,
			Stage:      run.Stage(row.Stage),
			Child:      db.IDOrNil(row.ChildID),
			Input:      value.JSON(row.Input),
			Output:     output,
			Notes:      strings.FieldsFunc(row.Notes, func(r rune) bool { return r == '\n' }),
			Error:      row.Error,
			Log:        row.Log,
			QueuedAt:   row.QueuedAt,
			StartedAt:  row.StartedAt,
			FinishedAt: row.FinishedAt,
		}
	}
	return paging.Cut(page, attempts, func(a Attempt) any { return a.Number }), nil
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// Place is a visit of a run or, with a Part, one of its items or rounds. Visit 0 is the rendering of the run's result.
type Place struct {
	Run   uuid.UUID
	Visit int
	run.Part
}

// Attempt is one job that has ended.
type Attempt struct {
	// Number counts all of the visit's jobs, and Ordinal the attempts at this place's own work.
	Number, Ordinal int
	Stage           run.Stage
	// Child is the run that it started, if it did.
	Child                           uuid.UUID
	Input, Output                   value.JSON
	Notes                           []string
	Error, Log                      string
	QueuedAt, StartedAt, FinishedAt time.Time
}

// Work is what went into and came out of a place.
type Work struct {
	Item, Output value.JSON
	// OutputNote says why there is no Output.
	OutputNote string
	Attempts   paging.Page[Attempt]
	// Running is set while an attempt is, and Printing is then the end of what its command has printed.
	Running  bool
	Printing string
	// Sending is the rendered fields of a running attempt whose answer is slow to come.
	Sending value.JSON
}

// Part is an item or a round.
type Part struct {
	run.Part
	Status   run.Status
	Attempts int
	Error    string
	// Label is the start of the item's value, and Reason what an open part waits for.
	Label, Reason string
	// Noted is set if a missing path was taken as empty.
	Noted bool
	// Decision is set if it was asked for, and the part is an approval's.
	Decision *Decision
}

// PartsQuery says which of a visit's items and rounds to read, and how much of each.
type PartsQuery struct{ OnlyFailed, Decisions bool }

// openAt checks that a place's visit exists, and returns it if it is open.
func (e *Engine) openAt(ctx context.Context, tenant access.Tenant, at Place) (*run.Visit, error) {
	row, err := e.reads.GetRun(ctx, db.GetRunParams{TenantID: tenant.ID, ID: at.Run})
	if err != nil {
		return nil, noRun(err)
	}
	var state run.State
	err = decode(row.State, &state)
	if err == nil && (at.Visit < 0 || at.Visit > state.Visits) {
		err = problem.New(problem.NotFound, "The run has no visit %d; it has made %d.", at.Visit, state.Visits)
	} else if min(at.Item, at.Round) < 0 || max(at.Item, at.Round) > 1e6 {
		err = problem.New(problem.NotFound, "The visit has no such item or round.")
	}
	if i := slices.IndexFunc(state.Open, func(v *run.Visit) bool { return v.Number == at.Visit }); i >= 0 {
		return state.Open[i], err
	}
	return nil, err
}

// Work reads a place's output, and a page of its attempts.
func (e *Engine) Work(ctx context.Context, tenant access.Tenant, at Place, page paging.Request) (w Work, err error) {
	open, err := e.openAt(ctx, tenant, at)
	for _, t := range cmp.Or(open, &run.Visit{}).Tasks {
		if t.Part == at.Part && t.Status() == run.Running && t.Entries == 0 && err == nil {
			w.Running = true
			var chunk db.LatestChunkRow
			chunk, err = e.reads.LatestChunk(ctx, db.LatestChunkParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Try: t.Try})
			if chunk.Key == requestKey {
				w.Sending = value.JSON(chunk.Text)
			} else {
				w.Printing = chunk.Text
			}
		}
	}
	if err != nil && !db.IsNoRows(err) {
		return w, err
	}
	if w.Output, w.OutputNote, err = e.output(ctx, tenant, at); err != nil && !db.IsNoRows(err) {
		return w, err
	}
	item, err := e.reads.GetItem(ctx, db.GetItemParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item})
	if w.Item = value.JSON(item.Value); err != nil && !db.IsNoRows(err) {
		return w, err
	}
	w.Attempts, err = e.attempts(ctx, db.ListAttemptsParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round}, page)
	return w, err
}

func (e *Engine) output(ctx context.Context, tenant access.Tenant, at Place) (output value.JSON, note string, _ error) {
	if at.Part == (run.Part{}) {
		visit, err := e.reads.VisitOutcome(ctx, db.VisitOutcomeParams{TenantID: tenant.ID, RunID: at.Run, Number: at.Visit})
		if visit.StoredItems != "" {
			note = OversizedOutputNote
		}
		return secret.Hide(value.JSON(visit.Output)), note, err
	}
	part, err := e.reads.GetPart(ctx, db.GetPartParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round})
	return secret.Hide(value.JSON(part.Output)), "", err
}

func (e *Engine) attempts(ctx context.Context, params db.ListAttemptsParams, page paging.Request) (_ paging.Page[Attempt], err error) {
	if params.Before, err = page.BeforeNumber(); err != nil {
		return paging.Page[Attempt]{}, err
	}
	params.Count = page.Fetch()
	rows, err := e.reads.ListAttempts(ctx, params)
	attempts := make([]Attempt, len(rows))
	for i, row := range rows {
		attempts[i] = Attempt{
			Number: row.Number, Ordinal: row.Ordinal, Stage: run.Stage(row.Stage), Child: *cmp.Or(row.ChildID, &uuid.Nil), Input: value.JSON(row.Input), Output: secret.Hide(value.JSON(row.Output)), Error: row.Error, Log: row.Log,
			Notes:    strings.FieldsFunc(row.Notes, func(r rune) bool { return r == '\n' }),
			QueuedAt: row.QueuedAt, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
		}
	}
	return paging.Cut(page, attempts, func(a Attempt) any { return a.Number }), err
}

// Parts returns a page of a visit's items and rounds, in their own order, with those in progress among them.
func (e *Engine) Parts(ctx context.Context, tenant access.Tenant, at Place, query PartsQuery, page paging.Request) (paging.Page[Part], error) {
	open, err := e.openAt(ctx, tenant, at)
	var after run.Part
	if err == nil {
		after.Item, after.Round, err = page.AfterPair()
	}
	if err != nil {
		return paging.Page[Part]{}, err
	}
	rows, err := e.reads.ListParts(ctx, db.ListPartsParams{
		TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, AfterItem: after.Item, AfterRound: after.Round,
		OnlyFailed: query.OnlyFailed, WithOutputs: query.Decisions, Count: page.Fetch(),
	})
	parts := make([]Part, len(rows))
	for i, row := range rows {
		parts[i] = Part{
			Part: run.Part{Item: row.Item, Round: row.Round}, Status: run.Status(row.Status), Attempts: row.Attempts,
			Error: row.Error, Label: row.Label, Noted: row.Noted, Decision: decisionIn(value.JSON(row.Output)),
		}
	}
	if open != nil && !query.OnlyFailed && err == nil {
		var more []Part
		more, err = e.openParts(ctx, tenant, at, slices.DeleteFunc(open.Tasks, func(t run.Task) bool { return compareParts(t.Part, after) <= 0 }))
		parts = append(parts, more...)
	}
	// A part that ended between the two reads is there twice, and its row comes first.
	slices.SortStableFunc(parts, func(a, b Part) int { return compareParts(a.Part, b.Part) })
	parts = slices.CompactFunc(parts, func(a, b Part) bool { return a.Part == b.Part })
	return paging.Cut(page, parts, func(p Part) any { return fmt.Sprintf("%d.%d", p.Item, p.Round) }), err
}

func (e *Engine) openParts(ctx context.Context, tenant access.Tenant, at Place, tasks []run.Task) ([]Part, error) {
	parts, items := make([]Part, len(tasks)), make([]int, len(tasks))
	for i, t := range tasks {
		parts[i], items[i] = Part{Part: t.Part, Status: t.Status(), Attempts: t.Attempts, Error: t.Error, Reason: waitReasons[t.Phase]}, t.Item
	}
	rows, err := e.reads.ItemLabels(ctx, db.ItemLabelsParams{TenantID: tenant.ID, RunID: at.Run, Visit: at.Visit, Items: items})
	for _, row := range rows {
		parts[slices.Index(items, row.Item)].Label = row.Label
	}
	return parts, err
}

func compareParts(a, b run.Part) int { return cmp.Or(a.Item-b.Item, a.Round-b.Round) }

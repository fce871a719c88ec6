package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// Visit is one pass through a step, ended or not.
type Visit struct {
	Number     int
	Step       string
	Status     run.Status
	Attempts   int
	Error      string
	StartedAt  time.Time
	FinishedAt *time.Time
	// Output is set on a step's latest ended visit.
	Output value.JSON
	// Oversized is set for a foreach whose outputs are too large to be one value. It has no Output.
	Oversized bool
	// Branch is the way that a step which branches went.
	Branch string
	// Reason says why the visit waits, or why it didn't run or finish. Until is when a wait ends.
	Reason string
	Cause  run.Cause
	Until  time.Time
	// Items is the length of a foreach's list. While the visit is open, ItemsEnded and Round say how far it has got.
	Items, ItemsEnded, Round int
	FailedItems              int
	Usage                    journal.Usage
	// Decision is set for an approval that has ended, in a run that was read with its Course.
	Decision *Decision
	// Spans divides the visit's time. The last of an open visit has no end yet.
	Spans []Span
}

var waitReasons = map[run.Phase]string{
	run.BackingOff: "waiting to try again",
	run.Pausing:    "waiting for its next round",
	run.Sleeping:   "waiting for its timer",
	run.Asking:     "waiting for a decision",
	run.Calling:    "waiting for a child run",
}

func openVisit(v *run.Visit) Visit {
	first := v.Tasks[0]
	open := Visit{
		Number: v.Number, Step: v.Step, Status: v.Status(), Attempts: v.Attempts, Error: v.Failure, StartedAt: v.Began,
		Items: v.Items, FailedItems: v.Failures, Usage: v.Usage,
	}
	if open.Status == run.Waiting {
		if open.Reason = waitReasons[first.Phase]; first.AwaitsCallback() {
			open.Reason = "waiting for a callback"
		}
	}
	if first.Item == 0 {
		open.Error, open.Until, open.Round, open.ItemsEnded = first.Error, first.Until, first.Round, v.Items
	} else {
		open.ItemsEnded = v.Begun - len(v.Tasks)
	}
	return open
}

// visits leaves out what has ended since the state was read, so that the two agree.
func (e *Engine) visits(ctx context.Context, tenant access.Tenant, id uuid.UUID, state run.State, detail Detail) ([]Visit, error) {
	params := db.ListVisitsParams{TenantID: tenant.ID, RunID: id, First: 1, Last: state.Visits, Open: []int{}, WithData: detail.Outputs}
	if detail.Visits > 0 {
		params.Last = min(cmp.Or(max(detail.Upto, 0), state.Visits), state.Visits)
		params.First = max(params.Last-detail.Visits+1, 1)
	}
	var visits []Visit
	for _, v := range state.Open {
		if v.Number >= params.First && v.Number <= params.Last {
			params.Open, visits = append(params.Open, v.Number), append(visits, openVisit(v))
		}
	}
	if len(visits) > params.Last-params.First {
		return visits, nil
	}
	rows, err := e.reads.ListVisits(ctx, params)
	for _, row := range rows {
		var usage journal.Usage
		err = cmp.Or(err, decode(row.Usage, &usage))
		visits = append(visits, Visit{
			Number: row.Number, Step: row.StepID, Status: run.Status(row.Status), Attempts: row.Attempts, Error: row.Error, Items: row.Items,
			StartedAt: row.StartedAt, FinishedAt: &row.FinishedAt, Output: secret.Hide(value.JSON(row.Output)),
			Reason: row.Reason, Cause: run.Cause(row.Cause), Branch: row.Branch, Usage: usage, FailedItems: row.FailedItems, Oversized: row.Oversized,
		})
	}
	slices.SortFunc(visits, func(a, b Visit) int { return a.Number - b.Number })
	return visits, err
}

// NotedVisits lists the visits in which a missing path was taken as empty.
func (e *Engine) NotedVisits(ctx context.Context, tenant access.Tenant, id uuid.UUID) ([]int, error) {
	return e.reads.VisitsWithNotes(ctx, db.VisitsWithNotesParams{TenantID: tenant.ID, RunID: id})
}

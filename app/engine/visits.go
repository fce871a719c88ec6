package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/run"
	"millrace/app/value"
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
	// Branch is the way that a step which branches went.
	Branch string
	// Reason says why the visit waits, or why it didn't finish. Until is when a wait ends.
	Reason string
	Until  time.Time
}

var waitReasons = map[run.Phase]string{
	run.BackingOff: "waiting to try again",
	run.Sleeping:   "waiting for its timer",
	run.Asking:     "waiting for a decision",
}

// visits leaves out what has ended since the state was read, so that the two agree.
func (e *Engine) visits(ctx context.Context, tenant access.Tenant, id uuid.UUID, state run.State, detail Detail) ([]Visit, error) {
	var visits []Visit
	params := db.ListVisitsParams{TenantID: tenant.ID, RunID: id, Last: state.Visits, Open: []int{}, WithData: detail.Outputs}
	for _, v := range state.Open {
		if !v.IsResult() {
			params.Open = append(params.Open, v.Number)
			visits = append(visits, Visit{
				Number: v.Number, Step: v.Step, Status: v.Status(), Attempts: v.Attempts(), Error: v.Error, StartedAt: v.Began,
				Reason: waitReasons[v.Phase], Until: v.Until,
			})
		}
	}
	if len(visits) == state.Visits {
		return visits, nil
	}
	rows, err := e.reads.ListVisits(ctx, params)
	for _, row := range rows {
		visits = append(visits, Visit{
			Number: row.Number, Step: row.StepID, Status: run.Status(row.Status), Attempts: row.Attempts, Error: row.Error,
			StartedAt: row.StartedAt, FinishedAt: &row.FinishedAt, Output: value.JSON(row.Output), Reason: row.Reason, Branch: row.Branch,
		})
	}
	slices.SortFunc(visits, func(a, b Visit) int { return a.Number - b.Number })
	return visits, err
}

// Attempt is one try at a visit that has ended.
type Attempt struct {
	Number                          int
	Input, Output                   value.JSON
	Notes                           []string
	Error                           string
	QueuedAt, StartedAt, FinishedAt time.Time
}

// VisitDetail is what went into and came out of a visit.
type VisitDetail struct {
	Output   value.JSON
	Attempts paging.Page[Attempt]
}

// Visit reads a visit's output and a page of its attempts. Visit 0 is the rendering of the run's result.
func (e *Engine) Visit(ctx context.Context, tenant access.Tenant, id uuid.UUID, number int, page paging.Request) (VisitDetail, error) {
	row, err := e.reads.GetRun(ctx, db.GetRunParams{TenantID: tenant.ID, ID: id})
	if err != nil {
		return VisitDetail{}, noRun(err)
	}
	if state, err := decodeState(row.State); err == nil && (number < 0 || number > state.Visits) {
		return VisitDetail{}, problem.New(problem.NotFound, "The run has no visit %d; it has made %d.", number, state.Visits)
	}
	output, err := e.reads.VisitOutput(ctx, db.VisitOutputParams{TenantID: tenant.ID, RunID: id, Number: number})
	if err != nil && !db.IsNoRows(err) {
		return VisitDetail{}, err
	}
	attempts, err := e.attempts(ctx, db.ListAttemptsParams{TenantID: tenant.ID, RunID: id, Visit: number}, page)
	return VisitDetail{Output: value.JSON(output), Attempts: attempts}, err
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
			Number: row.Number, Input: value.JSON(row.Input), Output: value.JSON(row.Output), Error: row.Error,
			Notes:    strings.FieldsFunc(row.Notes, func(r rune) bool { return r == '\n' }),
			QueuedAt: row.QueuedAt, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
		}
	}
	return paging.Cut(page, attempts, func(a Attempt) any { return a.Number }), err
}

// NotedVisits lists the visits in which a missing path was taken as empty.
func (e *Engine) NotedVisits(ctx context.Context, tenant access.Tenant, id uuid.UUID) ([]int, error) {
	return e.reads.VisitsWithNotes(ctx, db.VisitsWithNotesParams{TenantID: tenant.ID, RunID: id})
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/db"
)

// Filter narrows a list of runs. Its zero value lets all through.
type Filter struct {
	WorkflowID *uuid.UUID
	Status     run.Status
	Trigger    Trigger
	// Period bounds the time at which a run started.
	paging.Period
	NoTests   bool
	StartedBy string
}

// Query is a Filter as people write it. Since and Until are times in RFC 3339, or lengths of time before now.
type Query struct{ Workflow, Status, Trigger, Since, Until string }

// Find is Runs for a Query.
func (e *Engine) Find(ctx context.Context, tenant access.Tenant, query Query, page paging.Request) (paging.Page[Summary], error) {
	filter := Filter{Status: run.Status(query.Status), Trigger: Trigger(query.Trigger)}
	errs := []error{oneOf("status", query.Status, run.StatusNames()), oneOf("trigger", filter.Trigger, Triggers), nil}
	filter.Period, errs[2] = paging.ParsePeriod(query.Since, query.Until, time.Now())
	if query.Workflow != "" {
		entry, err := e.Catalog.Get(ctx, tenant, resource.KindWorkflow, query.Workflow)
		filter.WorkflowID, errs = &entry.ID, append(errs, err)
	}
	if err := cmp.Or(errs...); err != nil {
		return paging.Page[Summary]{}, err
	}
	return e.Runs(ctx, tenant, filter, page)
}

func oneOf[T ~string](name string, given T, known []T) error {
	if given == "" || slices.Contains(known, given) {
		return nil
	}
	var names []string
	for _, option := range known {
		names = append(names, string(option))
	}
	return problem.New(problem.Invalid, "There is no %s %.80q%s", name, given, problem.Suggest(string(given), names))
}

// Runs returns a page of runs, newest first.
func (e *Engine) Runs(ctx context.Context, tenant access.Tenant, filter Filter, page paging.Request) (paging.Page[Summary], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Summary]{}, err
	}
	params := db.ListRunsParams{
		TenantID: tenant.ID, WorkflowID: filter.WorkflowID, Status: string(filter.Status), Trigger: string(filter.Trigger), Count: page.Fetch(),
		Since: filter.Since, Until: filter.End(), StartedBy: filter.StartedBy,
	}
	params.After, params.Before = db.IDsAround(params.Since, params.Until, before)
	if filter.NoTests {
		params.NotTrigger = string(Test)
	}
	rows, err := db.New(db.Replanned{Pool: e.Pool}).ListRuns(ctx, params)
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summary, _, decodeErr := summarize(db.GetRunRow(row))
		summaries[i], err = summary, errors.Join(err, decodeErr)
	}
	return paging.Cut(page, summaries, func(s Summary) any { return s.ID }), err
}

// Own keeps, of some ids, those of the tenant's runs.
func (e *Engine) Own(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]uuid.UUID, error) {
	return e.reads.OwnRuns(ctx, db.OwnRunsParams{TenantID: tenant.ID, Ids: ids})
}

// Tally counts the runs that started in a period and have ended. Tests don't count.
type Tally struct {
	From, Until                  time.Time
	Completed, Failed, Cancelled int
	// Usage is counted only for one workflow, since a run's is in its parent's too.
	Usage journal.Usage
}

// Outcomes returns so many periods of so many hours. The last ends with the present hour.
func (e *Engine) Outcomes(ctx context.Context, tenant access.Tenant, workflowID *uuid.UUID, periods, hours int) ([]Tally, error) {
	length := time.Duration(hours) * time.Hour
	since := time.Now().UTC().Truncate(time.Hour).Add(time.Hour - time.Duration(periods)*length)
	tallies := make([]Tally, periods)
	for i := range tallies {
		tallies[i].From, tallies[i].Until = since.Add(time.Duration(i)*length), since.Add(time.Duration(i+1)*length)
	}
	rows, err := e.reads.ListOutcomes(ctx, db.ListOutcomesParams{TenantID: tenant.ID, WorkflowID: workflowID, Since: since})
	for _, row := range rows {
		t := &tallies[min(int(row.Hour.Sub(since)/length), periods-1)]
		*map[run.Status]*int{run.Completed: &t.Completed, run.Failed: &t.Failed, run.Cancelled: &t.Cancelled}[run.Status(row.Status)] += row.Runs
		if workflowID != nil {
			t.Usage = t.Usage.Plus(journal.Usage{Input: row.Input, Output: row.Output, NanoUSD: row.NanoUsd, Unpriced: row.Unpriced})
		}
	}
	return tallies, err
}

package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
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
	Trigger    run.Trigger
	// Period bounds the time at which a run started.
	paging.Period
	NoTests   bool
	StartedBy string
}

// Query is a Filter as people write it. Since and Until are times in RFC 3339, or lengths of time before now.
type Query struct {
	Workflow, Status, Trigger, Since, Until string
}

// Find is Runs for a Query. It refuses one that names something unknown.
func (h *History) Find(
	ctx context.Context, tenant access.Tenant, query Query, page paging.Request,
) (paging.Page[Summary], error) {
	filter, err := h.parseQuery(ctx, tenant, query)
	if err != nil {
		return paging.Page[Summary]{}, err
	}
	return h.Runs(ctx, tenant, filter, page)
}

func (h *History) parseQuery(ctx context.Context, tenant access.Tenant, query Query) (Filter, error) {
	if err := checkOneOf("status", query.Status, run.StatusNames()); err != nil {
		return Filter{}, err
	}
	if err := checkOneOf("trigger", run.Trigger(query.Trigger), run.Triggers); err != nil {
		return Filter{}, err
	}
	period, err := paging.ParsePeriod(query.Since, query.Until, time.Now())
	if err != nil {
		return Filter{}, err
	}
	filter := Filter{Status: run.Status(query.Status), Trigger: run.Trigger(query.Trigger), Period: period}
	if query.Workflow == "" {
		return filter, nil
	}
	entry, err := h.catalog.Get(ctx, tenant, resource.KindWorkflow, query.Workflow)
	if err != nil {
		return Filter{}, err
	}
	filter.WorkflowID = &entry.ID
	return filter, nil
}

func checkOneOf[T ~string](name string, given T, known []T) error {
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
func (h *History) Runs(
	ctx context.Context, tenant access.Tenant, filter Filter, page paging.Request,
) (paging.Page[Summary], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Summary]{}, err
	}
	params := db.ListRunsParams{
		TenantID:   tenant.ID,
		WorkflowID: filter.WorkflowID,
		Status:     string(filter.Status),
		Trigger:    string(filter.Trigger),
		StartedBy:  filter.StartedBy,
		Since:      filter.Since,
		Until:      filter.End(),
		Count:      page.Fetch(),
	}
	params.After, params.Before = db.IDsAround(params.Since, params.Until, before)
	if filter.NoTests {
		params.NotTrigger = string(run.TriggerTest)
	}
	rows, err := db.New(db.Replanned{Pool: h.pool}).ListRuns(ctx, params)
	if err != nil {
		return paging.Page[Summary]{}, fmt.Errorf("list runs: %w", err)
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summaries[i], _, err = decodeRun(db.GetRunRow(row))
		if err != nil {
			return paging.Page[Summary]{}, err
		}
	}
	return paging.Cut(page, summaries, func(s Summary) any { return s.ID }), nil
}

// Summaries reads the tenant's runs among some ids, in no particular order.
func (h *History) Summaries(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]Summary, error) {
	rows, err := h.queries.RunsByID(ctx, db.RunsByIDParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return nil, fmt.Errorf("read runs: %w", err)
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summaries[i], _, err = decodeRun(db.GetRunRow(row))
		if err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

// Existing returns those of some ids that are runs of the tenant, in their order.
// It leaves out runs that have been deleted for their age.
func (h *History) Existing(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]uuid.UUID, error) {
	found, err := h.queries.OwnRuns(ctx, db.OwnRunsParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return nil, fmt.Errorf("look for runs: %w", err)
	}
	var existing []uuid.UUID
	for _, id := range ids {
		if slices.Contains(found, id) {
			existing = append(existing, id)
		}
	}
	return existing, nil
}

// ChatRuns lists the runs of a chat up to and including the last, oldest first. It is empty if last is uuid.Nil.
// It refuses a last run that is not of the given workflow and trigger.
func (h *History) ChatRuns(
	ctx context.Context, tenant access.Tenant, workflowID uuid.UUID, trigger run.Trigger, last uuid.UUID,
) ([]uuid.UUID, error) {
	if last == uuid.Nil {
		return nil, nil
	}
	r, err := h.Summary(ctx, tenant, last)
	if err != nil {
		return nil, err
	}
	if r.WorkflowID != workflowID || r.Trigger != trigger {
		return nil, problem.New(problem.Invalid, "The run %s is no message of this chat.", last)
	}
	earlier, err := h.Existing(ctx, tenant, r.Chat)
	if err != nil {
		return nil, err
	}
	return append(earlier, last), nil
}

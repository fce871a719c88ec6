package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"millrace/app/problem"
	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

var errNoRun = problem.New(problem.NotFound, "There is no such run. Check the id.")

// transaction applies a batch of requests, with one reading of the database's
// clock and a fixed number of statements however large the batch is.
type transaction struct {
	*Engine
	tx      pgx.Tx
	queries *db.Queries
	now     time.Time
	runs    map[uuid.UUID]*lockedRun
	// held lists the runs that exist, but that another transaction has locked.
	held   []uuid.UUID
	writes writes
}

// lockedRun is a run that this transaction owns.
type lockedRun struct {
	id, rootID               uuid.UUID
	organizationID, tenantID int64
	def                      *workflow.Definition
	broken                   error
	state                    run.State
	changed                  bool
	result                   value.JSON
}

func (t *transaction) apply(ctx context.Context, batch []*request) (_ []answer, err error) {
	if t.now, err = t.queries.Now(ctx); err != nil {
		return nil, err
	}
	t.now, t.writes.now = t.now.UTC(), t.now.UTC()
	if err := t.lock(ctx, batch); err != nil {
		return nil, err
	}
	created, err := t.create(ctx, batch)
	if err != nil {
		return nil, err
	}
	answers := make([]answer, len(batch))
	for i, r := range batch {
		switch locked := t.runs[r.runID]; {
		case r.create != nil:
			answers[i].applied = slices.Contains(created, r.runID)
		case locked != nil:
			answers[i].applied = t.advance(locked, r.event)
		case slices.Contains(t.held, r.runID):
			answers[i].busy = true
		default:
			answers[i].err = errNoRun
		}
	}
	for _, locked := range t.runs {
		t.writes.addRun(locked)
	}
	return answers, t.flush(ctx)
}

func (t *transaction) advance(r *lockedRun, event run.Event) bool {
	if r.broken != nil {
		event = run.Halt{Message: r.broken.Error()}
	}
	changes, ok := run.Advance(r.def, r.state, event, t.now)
	if ok {
		t.writes.addChanges(r, changes)
		r.state, r.changed = changes.State, true
	}
	return ok
}

// lock never waits: a run that another server holds is tried again later, and the rest go on.
func (t *transaction) lock(ctx context.Context, batch []*request) error {
	var ids []uuid.UUID
	for _, r := range batch {
		if r.create == nil {
			ids = append(ids, r.runID)
		}
	}
	if ids == nil {
		return nil
	}
	rows, err := t.queries.LockRuns(ctx, ids)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if t.runs[row.ID], err = t.load(ctx, row); err != nil {
			return fmt.Errorf("load run %s: %w", row.ID, err)
		}
	}
	if missing := slices.DeleteFunc(ids, func(id uuid.UUID) bool { return t.runs[id] != nil }); len(missing) > 0 {
		t.held, err = t.queries.ExistingRuns(ctx, missing)
	}
	return err
}

func (t *transaction) load(ctx context.Context, row db.LockRunsRow) (*lockedRun, error) {
	version, err := t.Catalog.VersionIn(ctx, t.queries, row.TenantID, row.VersionID)
	if err != nil {
		return nil, err
	}
	state, err := decodeState(row.State)
	return &lockedRun{id: row.ID, rootID: row.RootID, organizationID: row.OrganizationID, tenantID: row.TenantID, def: version.Workflow, broken: version.Broken, state: state}, err
}

// create inserts the batch's new runs, already started, and returns those that were not repeats.
func (t *transaction) create(ctx context.Context, batch []*request) ([]uuid.UUID, error) {
	rows, starts := db.InsertRunsParams{Now: t.now}, map[uuid.UUID]func(){}
	for _, r := range batch {
		if r.create == nil {
			continue
		}
		w := r.create.Workflow
		fresh := &lockedRun{id: r.runID, rootID: r.runID, organizationID: w.Tenant.OrganizationID, tenantID: w.Tenant.ID, def: w.Definition}
		changes, _ := run.Advance(w.Definition, run.State{Status: run.Queued}, r.event, t.now)
		r.create.appendTo(&rows, r.runID, changes.State)
		starts[r.runID] = func() { t.writes.addChanges(fresh, changes) }
	}
	if len(starts) == 0 {
		return nil, nil
	}
	created, err := t.queries.InsertRuns(ctx, rows)
	for _, id := range created {
		starts[id]()
	}
	return created, err
}

func decodeState(text string) (state run.State, err error) {
	err = json.Unmarshal([]byte(text), &state)
	return state, err
}

// encode is for our own structs, which always can be.
func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

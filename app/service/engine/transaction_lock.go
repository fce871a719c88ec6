package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/db"
)

// lock locks the roots of some runs, and loads those and the runs themselves.
// It never waits: a run that another transaction has locked goes to t.busy, and the rest go on.
func (t *transaction) lock(ctx context.Context, ids []uuid.UUID) error {
	if len(ids) == 0 {
		return nil
	}
	if t.fromMemory {
		return t.loadFromMemory(ctx, ids)
	}
	roots, err := t.queries.LockRoots(ctx, ids)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := t.load(ctx, db.LoadRunsRow(root)); err != nil {
			return err
		}
	}
	return t.loadChildren(ctx, ids)
}

// loadChildren loads those of some runs that are not loaded yet, and may reorder ids.
// It is a statement of its own, after the locks, so that it sees what their last holder wrote.
func (t *transaction) loadChildren(ctx context.Context, ids []uuid.UUID) error {
	ids = slices.DeleteFunc(ids, func(id uuid.UUID) bool { return t.runs[id] != nil })
	if len(ids) == 0 {
		return nil
	}
	if t.fromMemory {
		return t.loadFromMemory(ctx, ids)
	}
	rows, err := t.queries.LoadRuns(ctx, ids)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if t.runs[row.RootID] == nil {
			t.busy = append(t.busy, row.ID)
			continue
		}
		if err := t.load(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) load(ctx context.Context, row db.LoadRunsRow) error {
	state, err := t.engine.states.decode(row.ID, row.State)
	if err != nil {
		return fmt.Errorf("decode the state of run %s: %w", row.ID, err)
	}
	version, err := t.engine.catalog.VersionIn(ctx, t.queries, row.TenantID, row.VersionID)
	if err != nil {
		return fmt.Errorf("read the version of run %s: %w", row.ID, err)
	}
	r := &lockedRun{
		id:           row.ID,
		rootID:       row.RootID,
		tenant:       access.Tenant{ID: row.TenantID, OrganizationID: row.OrganizationID},
		workflowID:   row.WorkflowID,
		workflowName: version.Name,
		versionID:    row.VersionID,
		startedBy:    row.StartedBy,
		startedAt:    row.StartedAt,
		broken:       version.Broken,
		state:        state,
		revision:     row.Revision,
	}
	if err := db.DecodeJSON(row.Lineage, &r.meta); err != nil {
		return fmt.Errorf("decode run %s: %w", row.ID, err)
	}
	r.def = r.meta.DefinitionIn(version.Workflow)
	t.runs[r.id] = r
	return nil
}

// lockHeldError ends a transaction in which some runs need a lock that another transaction holds.
type lockHeldError struct {
	// runs has those runs, and all that share a root with one, since any of them may have set off the need.
	runs map[uuid.UUID]bool
}

func (lockHeldError) Error() string { return "another transaction holds the lock" }

func (t *transaction) lockHeld(ids []uuid.UUID) lockHeldError {
	runs := map[uuid.UUID]bool{}
	for _, id := range ids {
		runs[t.runs[id].rootID] = true
	}
	for _, r := range t.runs {
		if runs[r.rootID] {
			runs[r.id] = true
		}
	}
	return lockHeldError{runs: runs}
}

// setAside has the requests that need the lock try again later, and returns the others.
func (e lockHeldError) setAside(requests []*request) []*request {
	var others []*request
	for _, r := range requests {
		if e.runs[r.runID] {
			r.result = runBusy
		} else {
			others = append(others, r)
		}
	}
	return others
}

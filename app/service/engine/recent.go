package engine

import (
	"context"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// A server keeps the states that it has committed, decoded. That spares the next step a query,
// and a run with hundreds of steps side by side the decoding of them all for each.

// trusted is how long such a state stands in for the row. A cancel on another server
// within that time finds the step begun, as it might have a moment later.
const trusted = 100 * time.Millisecond

// sharedState is a state and its stored text. Advance never changes the state that it is given.
type sharedState struct {
	run.State
	text    string
	row     db.RunStateRow
	lineage Lineage
	at      time.Time
}

// written is the latest state that this server has committed for a run, if it has kept it.
func (e *Engine) written(id uuid.UUID) (*sharedState, bool) {
	shared, ok := e.values.peek(valueKey{run: id, kind: "written"}).(*sharedState)
	return shared, ok
}

// justCommitted is confirm without the database. It returns nil if it can't tell.
func (e *Engine) justCommitted(t target) *job {
	if shared, ok := e.written(t.RunID); ok && time.Since(shared.at) < trusted {
		if visit, task := shared.Find(t.Ref, run.Attempting); visit != nil {
			return &job{Engine: e, target: t, row: shared.row, lineage: shared.lineage, visit: visit, task: task}
		}
	}
	return nil
}

// largeState is the state at that revision or a later one.
func (e *Engine) largeState(ctx context.Context, id uuid.UUID, revision int) (run.State, error) {
	if shared, ok := e.written(id); ok && shared.row.Revision >= revision {
		return shared.State, nil
	}
	v, err := e.cached(ctx, valueKey{id, "state", revision},
		func(ctx context.Context) (string, error) { return e.reads.LargeState(ctx, id) },
		func(text value.JSON) (any, error) {
			var state run.State
			err := decode(string(text), &state)
			return state, err
		})
	state, _ := v.(run.State)
	return state, err
}

// decodeState goes by the text and not the revision, since what it returns will be written back.
func (e *Engine) decodeState(id uuid.UUID, text string) (state run.State, err error) {
	if shared, ok := e.written(id); ok && shared.text == text {
		return shared.State, nil
	}
	err = decode(text, &state)
	return state, err
}

// shareStates is for after the commit.
func (t *transaction) shareStates(began time.Time) {
	for _, r := range t.runs {
		switch key := (valueKey{run: r.id, kind: "written"}); {
		case r.written == "":
		case r.state.Status == run.Running || len(r.written) > smallValue:
			row := db.RunStateRow{OrganizationID: r.organizationID, TenantID: r.tenantID, WorkflowID: r.workflowID, VersionID: r.versionID, Revision: r.revision}
			t.values.put(key, &sharedState{r.state, r.written, row, r.lineage, began}, 2*len(r.written))
		default:
			t.values.forget(key)
		}
	}
}

package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
	"millrace/db"
)

const (
	// trustWindow is how long a state that this server has committed stands in for the run's row.
	// A cancel on another server within that time finds the step begun, as it might have a moment later.
	trustWindow = 100 * time.Millisecond
	// stateCacheBytes bounds each of the two caches of states.
	stateCacheBytes = 24 << 20
	// cacheIdle is how long the engine's caches keep an entry that nobody reads.
	cacheIdle = 10 * time.Second
)

// newCache returns a cache that holds up to maxBytes, as size counts them.
func newCache[K comparable, V any](maxBytes uint64, size func(V) int) *otter.Cache[K, V] {
	const entryOverhead = 100
	return otter.Must(&otter.Options[K, V]{
		MaximumWeight:    maxBytes,
		Weigher:          func(_ K, v V) uint32 { return uint32(entryOverhead + size(v)) },
		ExpiryCalculator: otter.ExpiryAccessing[K, V](cacheIdle),
	})
}

// snapshot is what a worker needs to know of a run, as it stood at one revision.
// Advance never changes the state that it is given, so workers share snapshots.
type snapshot struct {
	tenant     access.Tenant
	workflowID uuid.UUID
	versionID  int64
	revision   int
	meta       run.Meta
	state      run.State
	// inputs, payload and request are set if they were small enough to come with the row.
	inputs, payload, request value.JSON
}

// committedRun is a snapshot that this server has written.
type committedRun struct {
	snapshot
	// run is as the next transaction would load it.
	run       lockedRun
	stateText string
	// at is when its transaction began.
	at time.Time
}

type revisionKey struct {
	run      uuid.UUID
	revision int
}

type decodedState struct {
	state run.State
	bytes int
}

// stateCache keeps runs' states decoded. That spares the next step a query, and
// spares a run with hundreds of steps side by side the decoding of them all for each one.
type stateCache struct {
	committed *otter.Cache[uuid.UUID, *committedRun]
	// large has the large states that were read from the database.
	large *otter.Cache[revisionKey, decodedState]
}

func newStateCache() stateCache {
	return stateCache{
		committed: newCache[uuid.UUID](stateCacheBytes, func(r *committedRun) int {
			return 2*len(r.stateText) + len(r.inputs) + len(r.payload) + len(r.request)
		}),
		large: newCache[revisionKey](stateCacheBytes, func(s decodedState) int { return s.bytes }),
	}
}

// remember is called for each run of a transaction that has been committed.
func (c stateCache) remember(r *lockedRun, began time.Time) {
	if r.stateText == "" {
		return
	}
	if !goesOnSoon(r.state) && len(r.stateText) <= history.SmallValue {
		c.committed.Invalidate(r.id)
		return
	}
	loaded := *r
	loaded.changed = false
	loaded.stateText = ""
	loaded.unsaved = nil
	c.committed.Set(r.id, &committedRun{
		run: loaded,
		snapshot: snapshot{
			tenant: r.tenant, workflowID: r.workflowID, versionID: r.versionID, revision: r.revision, meta: r.meta, state: r.state,
			inputs: r.inputs, payload: r.payload, request: r.request,
		},
		stateText: r.stateText,
		at:        began,
	})
}

// goesOnSoon is false for a run that has ended, or that waits for nothing but a time or a person.
func goesOnSoon(state run.State) bool {
	return state.Status == run.Running || slices.ContainsFunc(state.Open, func(v *run.Visit) bool {
		return v.Tasks[0].Phase == run.Calling
	})
}

// justCommitted returns a run that this server has written within the trustWindow, or nil.
func (c stateCache) justCommitted(id uuid.UUID) *snapshot {
	committed, found := c.committed.GetIfPresent(id)
	if !found || time.Since(committed.at) >= trustWindow {
		return nil
	}
	return &committed.snapshot
}

// lastCommitted returns a copy of a run as this server last wrote it, however long ago, or nil.
func (c stateCache) lastCommitted(id uuid.UUID) *lockedRun {
	committed, found := c.committed.GetIfPresent(id)
	if !found {
		return nil
	}
	return new(committed.run)
}

// decode goes by the text and not the revision, since what it returns will be written back.
func (c stateCache) decode(id uuid.UUID, text string) (run.State, error) {
	if committed, found := c.committed.GetIfPresent(id); found && committed.stateText == text {
		return committed.state, nil
	}
	var state run.State
	err := db.DecodeJSON(text, &state)
	return state, err
}

// readSnapshot reads a run from the database, and waits while that is out of reach.
func (e *Engine) readSnapshot(ctx context.Context, id uuid.UUID) (*snapshot, error) {
	s, err := db.RetryTransient(ctx, func() (*snapshot, error) { return e.readSnapshotOnce(ctx, id) })
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", id, err)
	}
	return s, nil
}

func (e *Engine) readSnapshotOnce(ctx context.Context, id uuid.UUID) (*snapshot, error) {
	row, err := e.queries.RunState(ctx, db.RunStateParams{ID: id, Small: history.SmallValue})
	if err != nil {
		return nil, err
	}
	s := &snapshot{
		tenant:     access.Tenant{ID: row.TenantID, OrganizationID: row.OrganizationID},
		workflowID: row.WorkflowID,
		versionID:  row.VersionID,
		revision:   row.Revision,
		inputs:     value.JSON(row.Inputs),
		payload:    value.JSON(row.Payload),
		request:    value.JSON(row.Request),
	}
	if err := db.DecodeJSON(row.Lineage, &s.meta); err != nil {
		return nil, err
	}
	if row.State != "" {
		return s, db.DecodeJSON(row.State, &s.state)
	}
	s.state, err = e.largeState(ctx, id, row.Revision)
	return s, err
}

// largeState returns a state that was too large to come with its row, at that revision or a later one.
func (e *Engine) largeState(ctx context.Context, id uuid.UUID, revision int) (run.State, error) {
	if committed, found := e.states.committed.GetIfPresent(id); found && committed.revision >= revision {
		return committed.state, nil
	}
	load := func(ctx context.Context, _ revisionKey) (decodedState, error) {
		text, err := e.queries.LargeState(ctx, id)
		if err != nil {
			return decodedState{}, err
		}
		defer value.AcquireParseSlot(len(text))()
		decoded := decodedState{bytes: len(text)}
		err = db.DecodeJSON(text, &decoded.state)
		return decoded, err
	}
	key := revisionKey{run: id, revision: revision}
	decoded, err := e.states.large.Get(ctx, key, otter.LoaderFunc[revisionKey, decodedState](load))
	return decoded.state, err
}

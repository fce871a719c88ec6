package trigger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"millrace/app/adapter/step"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/db"
)

const (
	// maxBackoff bounds the wait after failures, unless the interval or the other side asks for longer.
	maxBackoff = 15 * time.Minute
	// A long list is started in transactions of at most this many runs, and about this many bytes.
	startRuns, startBytes = 200, 1 << 20
)

var errStale = errors.New("the poll was changed or made by another server")

// poller is one poll in progress.
type poller struct {
	*Triggers
	w     catalog.Workflow
	alarm engine.Alarm
}

func (t *Triggers) poll(ctx context.Context, w catalog.Workflow, alarm engine.Alarm, now time.Time) error {
	if err := (poller{t, w, alarm}).poll(ctx, now); !errors.Is(err, errStale) {
		return err
	}
	return nil
}

func (p poller) poll(ctx context.Context, now time.Time) error {
	row, err := p.queries.GetPoll(ctx, db.GetPollParams{TenantID: p.w.Tenant.ID, WorkflowID: p.w.ID})
	if err != nil || !isCurrent(p.alarm, row.VersionID, row.NextAt) {
		return err
	}
	if p.w.Broken != nil {
		return p.locked(ctx, func(tx *engine.Tx) error {
			row.NextAt, row.Error = nil, reasonFor(p.w.Broken)
			return tx.SavePoll(ctx, db.SavePollParams(row))
		})
	}
	items, failure, err := p.fetch(ctx, p.w, now)
	if err != nil {
		return err
	}
	if failure != nil {
		row.Failures, row.Error = row.Failures+1, failure.Message
		return p.locked(ctx, func(tx *engine.Tx) error { return p.conclude(ctx, tx, row, *failure) })
	}
	return p.take(ctx, row, items)
}

func (p poller) locked(ctx context.Context, do func(*engine.Tx) error) error {
	return p.engine.Transact(ctx, func(tx *engine.Tx) error {
		row, err := tx.LockPoll(ctx, db.LockPollParams{TenantID: p.w.Tenant.ID, WorkflowID: p.w.ID})
		if err != nil || !isCurrent(p.alarm, row.VersionID, row.NextAt) {
			return cmp.Or(err, errStale)
		}
		return do(tx)
	})
}

func (p poller) conclude(ctx context.Context, tx *engine.Tx, row db.Poll, failure run.Failure) error {
	interval := p.w.Definition.Triggers.Poll.Interval
	wait := max(interval, min(min(interval, maxBackoff)<<min(row.Failures, 10), maxBackoff), min(failure.RetryAfter, time.Hour))
	next := p.alarm
	next.At = tx.Now.Add(wait)
	tx.SetAlarm(next)
	row.PolledAt, row.NextAt = &tx.Now, &next.At
	return tx.SavePoll(ctx, db.SavePollParams(row))
}

func hash(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:16]
}

func (p poller) take(ctx context.Context, row db.Poll, items []step.PollItem) error {
	hashes := make([][]byte, len(items))
	for i, item := range items {
		hashes[i] = hash(item.Key)
	}
	known, err := p.queries.KnownPollKeys(ctx, db.KnownPollKeysParams{WorkflowID: p.w.ID, Hashes: hashes})
	if err != nil {
		return err
	}
	poll, old := p.w.Definition.Triggers.Poll, row
	row.Source, row.Selection, row.Items, row.Failures, row.Error = hash(string(poll.List)), hash(string(poll.Selection)), len(items), 0, ""
	// After an edit, what is unknown may be a whole back catalogue. But one that mends a poll of the same list must lose nothing.
	sameList := bytes.Equal(row.Source, old.Source)
	if sameList && (old.Error != "" || bytes.Equal(row.Selection, old.Selection)) {
		if row.Error, err = p.startNew(ctx, items, known); err != nil {
			return err
		}
		return p.locked(ctx, func(tx *engine.Tx) error { return p.conclude(ctx, tx, row, run.Failure{}) })
	}
	return p.locked(ctx, func(tx *engine.Tx) (err error) {
		if !sameList { // Another list may use the old one's keys for items of its own.
			row.Passed, err = 0, cmp.Or(tx.SettlePassedKeys(ctx, db.SettlePassedKeysParams{WorkflowID: p.w.ID}),
				tx.DeletePollKeys(ctx, db.DeletePollKeysParams{WorkflowID: p.w.ID, Kept: append([][]byte{}, known...)}))
		}
		recorded, insertErr := tx.InsertPollKeys(ctx, db.InsertPollKeysParams{WorkflowID: p.w.ID, Hashes: hashes, Passed: old.Source != nil})
		if old.Source != nil {
			row.Passed += len(recorded)
		}
		return cmp.Or(err, insertErr, p.conclude(ctx, tx, row, run.Failure{}))
	})
}

// startNew leaves an item that is refused unrecorded, so that it gets its run once the cause is mended.
func (p poller) startNew(ctx context.Context, items []step.PollItem, known [][]byte) (trouble string, _ error) {
	seen, batch, size := map[string]bool{}, map[string]*engine.Prepared{}, 0
	for _, h := range known {
		seen[string(h)] = true
	}
	for _, item := range items {
		h := string(hash(item.Key))
		if seen[h] {
			continue
		}
		seen[h] = true
		payload, _ := item.Value.(*value.Object)
		prepared, err := p.engine.Prepare(ctx, engine.Launch{Workflow: p.w, Inputs: p.w.Definition.InputsFromPayload(payload), Payload: item.Value, Trigger: run.TriggerPoll})
		if reason := reasonFor(err); reason != "" {
			trouble = cmp.Or(trouble, fmt.Sprintf("The item %q is tried again at each poll. %s", value.Shorten(item.Key, 80), reason))
			continue
		} else if err != nil {
			return "", err
		}
		if batch[h], size = prepared, size+prepared.Bytes(); len(batch) == startRuns || size > startBytes {
			if err := p.start(ctx, batch); err != nil {
				return "", err
			}
			batch, size = map[string]*engine.Prepared{}, 0
		}
	}
	return trouble, p.start(ctx, batch)
}

// start records keys in the transaction that starts their runs.
func (p poller) start(ctx context.Context, batch map[string]*engine.Prepared) error {
	if len(batch) == 0 {
		return nil
	}
	params := db.InsertPollKeysParams{WorkflowID: p.w.ID}
	for h := range maps.Keys(batch) {
		db.Push(&params.Hashes, []byte(h))
	}
	return p.locked(ctx, func(tx *engine.Tx) error {
		recorded, err := tx.InsertPollKeys(ctx, params)
		if err != nil {
			return err
		}
		runs := make([]*engine.Prepared, len(recorded))
		for i, h := range recorded {
			runs[i] = batch[string(h)]
		}
		// Ids sort in the order in which they were made, which is the list's.
		slices.SortFunc(runs, func(a, b *engine.Prepared) int { return cmp.Compare(a.ID().String(), b.ID().String()) })
		return tx.Start(ctx, runs)
	})
}

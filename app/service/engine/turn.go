package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/agent"
	"millrace/app/core/journal"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

var errNotStored = errors.New("the turn's progress could not be stored; the server's log has the cause")

// lookup finds resources as they were at a time. A playbook that is being tried is its draft.
func (e *Engine) lookup(tenantID int64, at time.Time, test *Trial) resource.Lookup {
	return func(ctx context.Context, kind, name string) (resource.Stored, error) {
		return patiently(ctx, func() (resource.Stored, error) {
			if kind != resource.KindPlaybook || test == nil || test.Playbook == 0 {
				return e.Catalog.Resolve(ctx, tenantID, kind, name, at)
			}
			version, err := e.Catalog.Version(ctx, tenantID, test.Playbook)
			if err != nil {
				return resource.Stored{}, err
			}
			return resource.Stored{Name: name, Spec: version.Spec}, nil
		})
	}
}

func (j *job) keeper(left legacy) agent.Checkpointer {
	return agent.Checkpointer{
		Attempt: j.task.Attempts, Record: j.record, Proceed: j.proceed, Stream: j.stream, Child: j.childResult,
		Journal: func(ctx context.Context, cast string) ([]journal.Entry, error) {
			if j.task.Entries > 0 {
				return patiently(ctx, func() ([]journal.Entry, error) { return j.journal(ctx, j.place()) })
			}
			sameCast := slices.ContainsFunc(left.journal, func(e journal.Entry) bool { return e.Cast == cast })
			if kept := journal.Inherit(left.journal, !left.samePrompt || !sameCast); kept != nil {
				return kept, j.record(kept...)
			}
			return nil, nil
		},
		Spawn: func(ctx context.Context, name string, inputs *value.Object, callKey string, retries uuid.UUID) (run.Child, error) {
			// Asked again, a model may make another call in the same place.
			call := fmt.Sprintf("%s %s %s", callKey, name, value.Encode(inputs))
			earlier := legacy{key: left.key, child: retries, unedited: true}
			return patiently(ctx, func() (run.Child, error) { return j.spawn(ctx, name, inputs, call, earlier) })
		},
	}
}

func (j *job) place() Place { return Place{Run: j.RunID, Visit: j.Visit, Part: j.task.Part} }

func (j *job) journal(ctx context.Context, at Place) ([]journal.Entry, error) {
	rows, err := j.reads.GetJournal(ctx, db.GetJournalParams{TenantID: j.row.TenantID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round})
	entries := make([]journal.Entry, len(rows))
	for i, row := range rows {
		entries[i].Text, entries[i].Native = row.Text, value.JSON(row.Native)
		err = cmp.Or(err, decode(row.Entry, &entries[i]))
	}
	return entries, err
}

// record doesn't heed the attempt's timeout: what has been paid for is kept, even if it came at the last moment.
func (j *job) record(entries ...journal.Entry) error {
	r := request{runID: j.RunID, event: run.Checkpointed{Ref: j.Ref, After: j.task.Entries, Entries: entries}}
	for _, e := range entries {
		r.bytes += len(e.Text) + 2*len(e.Native)
	}
	applied, err := patiently(j.life, func() (bool, error) { return j.commit(j.life, r) })
	if err == nil && !applied { // The answer to an earlier try may have been lost.
		var now *job
		if now, err = j.confirm(j.life, j.target); err == nil && (now == nil || now.task.Entries != j.task.Entries+len(entries)) {
			return agent.ErrHalted
		}
	}
	if err != nil {
		slog.Error("store a checkpoint", "run", j.RunID, "error", err)
		return errNotStored
	}
	j.task.Entries += len(entries)
	return nil
}

func (j *job) childResult(ctx context.Context, id uuid.UUID) (result value.JSON, failure string, _ error) {
	child, err := patiently(ctx, func() (*Run, error) { return j.Run(ctx, j.tenant(), id, Detail{Ends: true, Visits: 1}) })
	if err != nil {
		return "", "", err
	}
	result, failure = toolResult(child)
	return result, failure, nil
}

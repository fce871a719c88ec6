package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/journal"
	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

// A retry is a new run that goes through the workflow from its start. At each visit, item and round
// it first looks in the runs that it retries, and takes what they had completed instead of doing it again.

// earlierVisits matches a visit with those of the earlier runs, newest first.
// It returns the outcome to keep, or else the visits whose unfinished work this one takes up.
func (j *job) earlierVisits(ctx context.Context) (kept run.Outcome, earlier []run.Earlier, _ error) {
	for _, id := range j.lineage.Earlier[:len(j.lineage.Earlier)-j.lineage.Restart.Stale[j.step.ID]] {
		v, err := j.reads.VisitInLap(ctx, db.VisitInLapParams{TenantID: j.row.TenantID, RunID: id, StepID: j.step.ID, Lap: j.visit.Lap})
		if db.IsNoRows(err) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		old, err := j.earlierDefinition(ctx, v)
		if err != nil || v.Cleanup || !standsFor(old, j.def, j.step) {
			return nil, earlier, err
		}
		if v.Keep && (v.Error == "" || j.step.HandlesFailure()) {
			output, err := j.reads.VisitOutput(ctx, db.VisitOutputParams{TenantID: j.row.TenantID, RunID: id, Number: v.Number})
			return run.Kept{Output: value.JSON(output), Branch: v.Branch, Error: v.Error}, nil, err
		}
		earlier = append(earlier, run.Earlier{Run: id, Visit: v.Number, Unedited: !j.visit.Cleanup && sameArguments(old, j.def, j.step)})
	}
	return nil, earlier, nil
}

func (j *job) earlierDefinition(ctx context.Context, v db.VisitInLapRow) (*workflow.Definition, error) {
	var lineage Lineage
	if err := decode(v.Lineage, &lineage); err != nil {
		return nil, err
	}
	return j.definition(ctx, j.row.TenantID, v.VersionID, lineage)
}

// resumeItems pairs items with the earlier runs' by value, since an edit may have taken a bad one out of the list.
// Without an edit, the list is the one that was begun: rendered again, it might hold another time or run id.
func (j *job) resumeItems(ctx context.Context, items []run.Item, earlier []run.Earlier) ([]run.Item, error) {
	settled := false
	for _, e := range earlier {
		values, err := j.reads.ItemValues(ctx, db.ItemValuesParams{TenantID: j.row.TenantID, RunID: e.Run, Visit: e.Visit})
		if err != nil {
			return nil, err
		}
		places, begun := map[value.JSON][]int{}, make([]run.Item, len(values))
		for i, v := range values {
			begun[i].Value = value.JSON(v)
			places[value.JSON(v)] = append(places[value.JSON(v)], i+1)
		}
		if len(begun) > 0 && e.Unedited && !settled {
			items = begun
		}
		settled = settled || len(begun) > 0
		for i, item := range items {
			if found := places[item.Value]; len(found) > 0 {
				e.Item, places[item.Value] = found[0], found[1:]
				items[i].Earlier = append(items[i].Earlier, e)
			}
		}
	}
	return items, nil
}

// legacy is what the earlier runs left of one piece of work.
type legacy struct {
	// output is set if it was completed.
	output value.JSON
	// key is the Idempotency-Key that it was, or is to be, sent with.
	key string
	// tried is when the first attempt began that may have taken effect.
	tried time.Time
	// child is the child run that it last started, and unedited whether that was given the inputs that it should have.
	child    uuid.UUID
	unedited bool
	// journal is what its turn goes on from, and samePrompt whether that was asked what it is asked now.
	journal    []journal.Entry
	samePrompt bool
}

func idempotencyKey(runID uuid.UUID, visit int, part run.Part) string {
	if part == (run.Part{}) {
		return fmt.Sprintf("%s-%d", runID, visit)
	}
	return fmt.Sprintf("%s-%d-%d-%d", runID, visit, part.Item, part.Round)
}

// inherit keeps a request's key from run to run, so that the other side can tell a repeat. After a
// refusal it takes a new one: a provider may have stored the refusal under the old.
func (j *job) inherit(ctx context.Context, earlier []run.Earlier) (l legacy, err error) {
	l.key = idempotencyKey(j.RunID, j.Visit, j.task.Part)
	refused := false
	for _, e := range earlier {
		part := run.Part{Item: e.Item, Round: j.task.Round}
		if spent, err := j.loopWasSpent(ctx, e); err != nil || spent {
			return l, err
		}
		if l.output, err = j.completedPart(ctx, e.Run, e.Visit, part); err != nil || l.output != "" {
			return l, err
		}
		if err := j.inheritJournal(ctx, &l, Place{e.Run, e.Visit, part}, e.Unedited); err != nil {
			return l, err
		}
		last, err := j.reads.LastAttempt(ctx, db.LastAttemptParams{TenantID: j.row.TenantID, RunID: e.Run, Visit: e.Visit, Item: part.Item, Round: part.Round})
		if db.IsNoRows(err) {
			continue
		} else if err != nil {
			return l, err
		}
		l.tried = cmp.Or(last.FirstUnrefused.UTC(), l.tried)
		if refused = refused || last.Rejected; !refused {
			l.key = idempotencyKey(e.Run, e.Visit, part)
		}
		if last.ChildID != nil && l.child == uuid.Nil {
			l.child, l.unedited = *last.ChildID, e.Unedited
		}
	}
	return l, nil
}

func (j *job) inheritJournal(ctx context.Context, l *legacy, from Place, unedited bool) (err error) {
	if j.step.Type.Pace == workflow.Turn && j.task.Entries == 0 && len(l.journal) == 0 {
		l.journal, err = j.journal(ctx, from)
		l.samePrompt = unedited
	}
	return err
}

// loopWasSpent is true of a loop that used up its rounds. Keeping them would only fail again, so it starts over.
func (j *job) loopWasSpent(ctx context.Context, e run.Earlier) (bool, error) {
	if j.step.Loop == nil || j.step.Loop.Until == nil {
		return false, nil
	}
	last, err := j.completedPart(ctx, e.Run, e.Visit, run.Part{Item: e.Item, Round: j.step.Loop.MaxRounds})
	if err != nil || last == "" {
		return false, err
	}
	whole, err := j.completedPart(ctx, e.Run, e.Visit, run.Part{Item: e.Item})
	return whole == "", err
}

// completedPart is a round's or an item's output; "" if it didn't complete.
func (j *job) completedPart(ctx context.Context, runID uuid.UUID, visit int, part run.Part) (value.JSON, error) {
	row, err := j.reads.GetPart(ctx, db.GetPartParams{TenantID: j.row.TenantID, RunID: runID, Visit: visit, Item: part.Item, Round: part.Round})
	if db.IsNoRows(err) || err == nil && run.Status(row.Status) != run.Completed {
		return "", nil
	}
	return value.JSON(row.Output), err
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/run"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

// A retry is a new run that goes through the workflow from its start. At each visit, item and round
// it first looks in the runs that it retries, and takes what they had completed instead of doing it again.

// earlierVisits matches a visit with those of the earlier runs: the nth visit of a step with their nth.
// It returns the outcome to keep, or else the visits whose unfinished work this one takes up.
func (j *job) earlierVisits(ctx context.Context) (kept run.Outcome, earlier []run.Earlier, err error) {
	if len(j.lineage.Earlier) == 0 {
		return nil, nil, nil
	}
	nth, err := j.reads.CountVisits(ctx, db.CountVisitsParams{TenantID: j.row.TenantID, RunID: j.RunID, StepID: j.step.ID})
	for i := 0; i < len(j.lineage.Earlier) && err == nil; i++ {
		id := j.lineage.Earlier[i]
		var v db.NthVisitRow
		v, err = j.reads.NthVisit(ctx, db.NthVisitParams{TenantID: j.row.TenantID, RunID: id, StepID: j.step.ID, Skip: nth})
		if db.IsNoRows(err) || err == nil && run.Status(v.Status) == run.Skipped {
			err = nil
			continue
		}
		if err != nil {
			break
		}
		switch same, err := j.isSameStep(ctx, v); {
		case err != nil || !same:
			return nil, earlier, err
		case v.Keep && (v.Error == "" || j.step.ContinueOnError || j.step.Targets(workflow.OnError, "") != nil):
			visit, err := j.reads.GetVisit(ctx, db.GetVisitParams{TenantID: j.row.TenantID, RunID: id, Number: v.Number})
			return run.Kept{Output: value.JSON(visit.Output), Branch: v.Branch, Error: v.Error}, nil, err
		case run.Status(v.Status) == run.Completed: // It was cleanup, which is done afresh.
			return nil, earlier, nil
		}
		earlier = append(earlier, run.Earlier{Run: id, Visit: v.Number})
	}
	return nil, earlier, err
}

// isSameStep says whether a visit under another version stands for one of this step. What
// may have acted on the world does, even if edited. What only computes is done again if an edit could change it.
func (j *job) isSameStep(ctx context.Context, v db.NthVisitRow) (bool, error) {
	if v.VersionID == j.row.VersionID {
		return true, nil
	}
	lineage, _, err := decodeRun(v.Lineage, "")
	if err != nil {
		return false, err
	}
	def, err := j.definition(ctx, j.row.TenantID, v.VersionID, lineage)
	if err != nil {
		return false, err
	}
	old := def.Step(j.step.ID)
	if old == nil || old.Type != j.step.Type || (old.Foreach == nil) != (j.step.Foreach == nil) || (old.Loop == nil) != (j.step.Loop == nil) {
		return false, nil
	}
	edited := func(s *workflow.Step) bool {
		before := def.Step(s.ID)
		return s.Type.Pure && (before == nil || !value.Identical(before.Spec.Without("name", "position"), s.Spec.Without("name", "position")))
	}
	affected := edited(j.step) || !value.Identical(def.Variables, j.def.Variables) || slices.ContainsFunc(slices.Collect(j.def.In(j.step.Upstream())), edited)
	return !j.step.Type.Pure || !affected, nil
}

// matchItems pairs items by their value, since an edit may have taken a bad one out of the list.
func (j *job) matchItems(ctx context.Context, items []run.Item, earlier []run.Earlier) error {
	for _, e := range earlier {
		values, err := j.reads.ItemValues(ctx, db.ItemValuesParams{TenantID: j.row.TenantID, RunID: e.Run, Visit: e.Visit})
		if err != nil {
			return err
		}
		places := map[value.JSON][]int{}
		for i, v := range values {
			places[value.JSON(v)] = append(places[value.JSON(v)], i+1)
		}
		for i, item := range items {
			if found := places[item.Value]; len(found) > 0 {
				e.Item, places[item.Value] = found[0], found[1:]
				items[i].Earlier = append(items[i].Earlier, e)
			}
		}
	}
	return nil
}

// legacy is what the earlier runs left of one piece of work.
type legacy struct {
	// output is set if it was completed.
	output value.JSON
	// key is the Idempotency-Key that it was, or is to be, sent with.
	key string
	// child is the child run that it last started.
	child uuid.UUID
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
		last, err := j.reads.LastAttempt(ctx, db.LastAttemptParams{TenantID: j.row.TenantID, RunID: e.Run, Visit: e.Visit, Item: part.Item, Round: part.Round})
		if db.IsNoRows(err) {
			continue
		} else if err != nil {
			return l, err
		}
		if refused = refused || last.Rejected; !refused {
			l.key = idempotencyKey(e.Run, e.Visit, part)
		}
		if last.ChildID != nil {
			l.child = cmp.Or(l.child, *last.ChildID)
		}
	}
	return l, nil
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

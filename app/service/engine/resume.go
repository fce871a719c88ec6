package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// A retry is a new run that goes through the workflow from its start. At each visit, item and round
// it first looks in the runs that it retries, and takes what they had completed instead of doing it again.

// earlierVisit is a visit whose unfinished work this one takes up, and its step as it was then.
type earlierVisit struct {
	run.Earlier
	step *workflow.Step
}

// earlierVisits matches a visit with those of the earlier runs, newest first.
// It returns the outcome to keep, or else the visits whose unfinished work this one takes up.
func (j *job) earlierVisits(ctx context.Context) (kept run.Outcome, earlier []earlierVisit, _ error) {
	newer, stepID := j.def, j.step.ID
	for _, id := range j.lineage.Earlier[:len(j.lineage.Earlier)-j.lineage.Restart.Stale[j.step.ID]] {
		lineage, old, err := j.relatedRun(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		stepID, newer = formerID(old, newer, stepID), old
		v, err := j.reads.VisitInLap(ctx, db.VisitInLapParams{TenantID: j.row.TenantID, RunID: id, StepID: stepID, Lap: j.visit.Lap})
		if db.IsNoRows(err) {
			continue
		}
		if err != nil {
			return nil, nil, fmt.Errorf("look for the step in run %s: %w", id, err)
		}
		before := old.Step(stepID)
		if v.Cleanup || !standsFor(old, j.def, before, j.step) {
			break
		}
		toggled := (before.Loop == nil) != (j.step.Loop == nil)
		if v.Keep && !toggled && (v.Error == "" || j.step.Handles(run.Cause(v.Cause).Forgivable())) {
			kept, err := j.keepVisit(ctx, id, v.Number)
			return kept, nil, err
		}
		earlier = append(earlier, earlierVisit{step: before, Earlier: run.Earlier{
			Run: id, Visit: v.Number, Key: lineage.visitKey(stepID, j.visit.Lap), KeyOnly: toggled, LoopToggled: toggled,
			Unedited: !j.visit.Cleanup && sameArguments(old, j.def, before, j.step),
		}})
	}
	return nil, earlier, nil
}

// relatedRun reads the lineage and the definition of another run.
func (j *job) relatedRun(ctx context.Context, id uuid.UUID) (Lineage, *workflow.Definition, error) {
	var lineage Lineage
	row, err := j.reads.RunVersion(ctx, db.RunVersionParams{TenantID: j.row.TenantID, ID: id})
	if err != nil {
		return lineage, nil, fmt.Errorf("read run %s: %w", id, err)
	}
	if err := decode(row.Lineage, &lineage); err != nil {
		return lineage, nil, fmt.Errorf("decode run %s: %w", id, err)
	}
	def, err := j.definition(ctx, j.row.TenantID, row.VersionID, lineage)
	return lineage, def, err
}

// keepVisit works out the branch where none is stored, as it isn't for a repeated approval of storage format 1.
func (j *job) keepVisit(ctx context.Context, runID uuid.UUID, number int) (run.Kept, error) {
	kept, err := j.keptVisit(ctx, runID, number)
	if err != nil || kept.Branch != "" || kept.Error != "" || j.step.Branches() == nil {
		return kept, err
	}
	output, err := kept.Output.Value()
	kept.Branch = j.step.BranchOf(output)
	return kept, err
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

// inherit keeps a request's key from run to run, so that the other side can tell a repeat. After a
// refusal it takes a new one: a provider may have stored the refusal under the old.
func (j *job) inherit(ctx context.Context, ownKey string, earlier []run.Earlier) (l legacy, err error) {
	l.key = ownKey
	refused := false
	for _, e := range earlier {
		at, exists := j.earlierPlace(e)
		if !exists {
			continue
		}
		if !e.KeyOnly {
			if settled, err := j.inheritWork(ctx, &l, e, at); err != nil || settled {
				return l, err
			}
		}
		last, err := j.reads.LastAttempt(ctx, db.LastAttemptParams{TenantID: j.row.TenantID, RunID: at.Run, Visit: at.Visit, Item: at.Item, Round: at.Round})
		if db.IsNoRows(err) {
			continue
		}
		if err != nil {
			return l, fmt.Errorf("read the last attempt in run %s: %w", at.Run, err)
		}
		l.tried = cmp.Or(last.FirstUnrefused.UTC(), l.tried)
		refused = refused || last.Rejected
		if !refused {
			l.key = workKey(e.Key, at)
		}
		if last.ChildID != nil && l.child == uuid.Nil && !e.KeyOnly {
			l.child, l.unedited = *last.ChildID, e.Unedited
		}
	}
	return l, nil
}

// earlierPlace is where the job's round is in an earlier run. Work without a loop is the same as a loop's first round.
func (j *job) earlierPlace(e run.Earlier) (at Place, exists bool) {
	at = Place{Run: e.Run, Visit: e.Visit, Part: run.Part{Item: e.Item, Round: j.task.Round}}
	if e.LoopToggled {
		at.Round = 1 - at.Round
	}
	return at, at.Round >= 0
}

// inheritWork takes a completed output or a turn's journal. It reports whether older runs have nothing to add.
func (j *job) inheritWork(ctx context.Context, l *legacy, e run.Earlier, at Place) (settled bool, err error) {
	if spent, err := j.loopWasSpent(ctx, e); err != nil || spent {
		return true, err
	}
	l.output, err = j.completedPart(ctx, at.Run, at.Visit, at.Part)
	if err != nil || l.output != "" {
		return true, err
	}
	return false, j.inheritJournal(ctx, l, at, e.Unedited)
}

func (j *job) inheritJournal(ctx context.Context, l *legacy, from Place, unedited bool) (err error) {
	if j.step.Type.UsesModel && j.task.Entries == 0 && len(l.journal) == 0 {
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

// keptPart is the outcome of an item or a round that an earlier run has completed.
func (j *job) keptPart(output value.JSON) run.Done {
	done := run.Done{Output: output, Kept: true}
	if j.step.Branches() != nil {
		answer, _ := output.Value() // It was written by Encode.
		done.Branch = j.step.BranchOf(answer)
	}
	return done
}

package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// A retry is a new run that goes through the workflow from its start. At each visit, item and round
// it first looks in the runs that it retries, and takes what they had completed instead of doing it again.
// This file matches visits and items, in the plan stage.

// earlierVisit is a visit whose unfinished work this one takes up, and its step as it was then.
type earlierVisit struct {
	run.Earlier
	step *workflow.Step
}

// earlierVisits matches the job's visit with those of the runs that this one retries, newest first.
// It returns the outcome to keep, or else the visits whose unfinished work this one takes up.
func (j *job) earlierVisits(ctx context.Context) (kept run.Outcome, earlier []earlierVisit, err error) {
	// The oldest runs don't count for a step that a restart has done again since.
	runs := j.meta.Earlier[:len(j.meta.Earlier)-j.meta.Restart.Stale[j.step.ID]]
	newer := j.def
	stepID := j.step.ID
	for _, id := range runs {
		meta, old, err := j.relatedRun(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		stepID = run.Edit{Old: old, New: newer}.OldID(stepID)
		newer = old
		visit, err := j.queries.VisitInLap(ctx, db.VisitInLapParams{
			TenantID: j.tenant.ID, RunID: id, StepID: stepID, Lap: j.visit.Lap,
		})
		if db.IsNoRows(err) {
			continue
		}
		if err != nil {
			return nil, nil, fmt.Errorf("look for the step in run %s: %w", id, err)
		}
		edit := run.Edit{Old: old, New: j.def}
		before := old.Step(stepID)
		if visit.Cleanup || !edit.KeepsVisits(before, j.step) {
			break
		}
		loopToggled := (before.Loop == nil) != (j.step.Loop == nil)
		stillHolds := visit.Error == "" || j.step.Handles(run.Cause(visit.Cause).Forgivable())
		if visit.Keep && stillHolds && !loopToggled {
			kept, err := j.keepVisit(ctx, id, visit.Number)
			return kept, nil, err
		}
		earlier = append(earlier, earlierVisit{step: before, Earlier: run.Earlier{
			Run:         id,
			Visit:       visit.Number,
			Key:         meta.VisitKey(stepID, j.visit.Lap),
			KeyOnly:     loopToggled,
			LoopToggled: loopToggled,
			Unedited:    !j.visit.Cleanup && edit.KeepsArguments(before, j.step),
		}})
	}
	return nil, earlier, nil
}

// relatedRun reads the Meta and the definition of another run of the tenant.
func (j *job) relatedRun(ctx context.Context, id uuid.UUID) (run.Meta, *workflow.Definition, error) {
	row, err := j.queries.RunVersion(ctx, db.RunVersionParams{TenantID: j.tenant.ID, ID: id})
	if err != nil {
		return run.Meta{}, nil, fmt.Errorf("read run %s: %w", id, err)
	}
	var meta run.Meta
	if err := db.DecodeJSON(row.Lineage, &meta); err != nil {
		return run.Meta{}, nil, fmt.Errorf("decode run %s: %w", id, err)
	}
	version, err := j.catalog.Version(ctx, j.tenant.ID, row.VersionID)
	if err != nil {
		return run.Meta{}, nil, fmt.Errorf("read the version of run %s: %w", id, err)
	}
	return meta, meta.DefinitionIn(version.Workflow), nil
}

// keepVisit returns the outcome of an earlier visit. It works out the branch
// where none is stored, as it isn't for a repeated approval of storage format 1.
func (j *job) keepVisit(ctx context.Context, runID uuid.UUID, number int) (run.Kept, error) {
	kept, err := j.history.VisitOutcome(ctx, j.tenant, runID, number)
	if err != nil {
		return run.Kept{}, err
	}
	if kept.Branch == "" && kept.Error == "" {
		kept.Branch = j.branchOf(kept.Output)
	}
	return kept, nil
}

// branchOf returns the way that the job's step goes with a stored output, or "" if the step doesn't branch.
func (j *job) branchOf(output value.JSON) string {
	if j.step.Branches() == nil {
		return ""
	}
	parsed, _ := output.Value() // It was written by Encode.
	return j.step.BranchOf(parsed)
}

// resumePlan ties a planned visit, and each of its items, to the same work in the earlier runs.
// It also gives the items their keys.
func (j *job) resumePlan(ctx context.Context, planned run.Planned, earlier []earlierVisit) (run.Planned, error) {
	for _, e := range earlier {
		planned.Earlier = append(planned.Earlier, e.Earlier)
	}
	if j.step.Foreach == nil {
		return planned, nil
	}
	items, err := j.resumeItems(ctx, planned.Items, earlier)
	if err != nil {
		return run.Planned{}, err
	}
	run.SetItemKeys(j.meta.VisitKey(j.step.ID, j.visit.Lap), items, j.began)
	planned.Items = items
	return planned, nil
}

// resumeItems pairs items with the earlier runs', since an edit may have changed the list or taken a bad one out.
// Without an edit, the list is the one that was begun: rendered again, it might hold another time or run id.
func (j *job) resumeItems(ctx context.Context, items []run.Item, earlier []earlierVisit) ([]run.Item, error) {
	runs := slices.Concat([]uuid.UUID{j.RunID}, j.meta.Earlier)
	isLatestList := true
	for _, e := range earlier {
		rows, err := j.queries.ItemValues(ctx, db.ItemValuesParams{TenantID: j.tenant.ID, RunID: e.Run, Visit: e.Visit})
		if err != nil {
			return nil, fmt.Errorf("read the items of run %s: %w", e.Run, err)
		}
		if len(rows) == 0 {
			continue
		}
		begun := make([]run.Item, len(rows))
		for i, row := range rows {
			begun[i].Value = value.JSON(row.Value)
		}
		if e.Unedited && isLatestList {
			items = begun
		}
		isLatestList = false

		identities := run.ItemIdentities(e.step.Reads.Item, runs, j.began)
		for i, match := range run.MatchItems(itemValues(begun), itemValues(items), identities) {
			if match.Item == 0 {
				continue
			}
			same := e.Earlier
			same.Item = match.Item
			same.Key = rows[match.Item-1].Key
			same.KeyOnly = same.KeyOnly || identities[match.By].Unique
			items[i].Earlier = append(items[i].Earlier, same)
		}
	}
	return items, nil
}

func itemValues(items []run.Item) []value.JSON {
	values := make([]value.JSON, len(items))
	for i, item := range items {
		values[i] = item.Value
	}
	return values
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// job is a task that its run was still waiting for, a moment ago.
type job struct {
	*Engine
	target
	row     db.RunStateRow
	lineage Lineage
	visit   *run.Visit
	task    run.Task
	began   time.Time

	workflow string
	def      *workflow.Definition
	step     *workflow.Step
	cue      cue
}

// action is a job that has all that it needs from the database. It is done at most once.
type action func(context.Context) (run.Trace, run.Outcome)

func settled(outcome run.Outcome) action {
	return func(context.Context) (run.Trace, run.Outcome) { return run.Trace{}, outcome }
}

// ready does all of a job that changes nothing outside, and so may be repeated when the database is away.
func (j *job) ready(ctx context.Context) (action, error) {
	version, err := j.Catalog.Version(ctx, j.row.TenantID, j.row.VersionID)
	if err != nil {
		return nil, err
	}
	if version.Broken != nil {
		return nil, version.Broken
	}
	j.workflow, j.def = version.Name, j.lineage.definition(version)
	j.step = j.def.Step(j.visit.Step)
	if err := j.readCue(ctx); err != nil {
		return nil, err
	}
	switch j.task.Stage {
	case run.Plan:
		return j.plan(ctx)
	case run.Check:
		return j.check(ctx)
	case run.Collect:
		outcome, err := j.collect(ctx)
		return settled(outcome), err
	case run.Gather:
		outcome, err := j.gather(ctx)
		return settled(outcome), err
	default:
		return j.work(ctx)
	}
}

func (j *job) plan(ctx context.Context) (action, error) {
	if test := j.lineage.Test; test != nil && test.Step != "" && test.Step != j.step.ID {
		outcome, err := j.sampled(ctx, test.Sample)
		return settled(outcome), err
	}
	kept, earlier, err := j.earlierVisits(ctx)
	if err != nil || kept != nil {
		return settled(kept), err
	}
	attempt, _, err := j.prepare(ctx, j.step.PlanReads)
	if err != nil {
		return nil, err
	}
	trace, outcome := attempt.Plan(ctx)
	if planned, ok := outcome.(run.Planned); ok && j.step.Foreach != nil && j.cue.mock != nil && !j.cue.mock.Has("approved") {
		return j.mockItems(ctx, planned.Items)
	} else if ok {
		for _, e := range earlier {
			planned.Earlier = append(planned.Earlier, e.Earlier)
		}
		if j.step.Foreach != nil {
			planned.Items, err = j.resumeItems(ctx, planned.Items, earlier)
			setItemKeys(j.visitKey(), planned.Items, j.began)
		}
		outcome = planned
	}
	return func(context.Context) (run.Trace, run.Outcome) { return trace, outcome }, err
}

func (j *job) check(ctx context.Context) (action, error) {
	attempt, _, err := j.prepare(ctx, j.step.Loop.Reads)
	if err == nil {
		attempt.Data.Output, err = j.roundOutput(ctx, j.task.Round)
	}
	return attempt.Check(func(ctx context.Context, round int) (any, error) {
		return patiently(ctx, func() (any, error) { return j.roundOutput(ctx, round) })
	}), err
}

func (j *job) work(ctx context.Context) (action, error) {
	attempt, earlier, err := j.prepare(ctx, j.step.Reads)
	if err != nil {
		return nil, err
	}
	if instead := j.instead(attempt); instead != nil {
		return instead, nil
	}
	if attempt.Answers, err = j.answers(ctx); err != nil {
		return nil, err
	}
	// What is sent must be what was shown when the work asked.
	attempt.Data.Now, attempt.Used, attempt.Test = j.cue.now(cmp.Or(j.task.First, j.began)), j.task.Used, j.lineage.Test != nil && !j.cue.live
	left, err := j.inherit(ctx, attempt.Key, earlier)
	if left.output != "" {
		return settled(j.keptPart(left.output)), err
	}
	attempt.Key, attempt.Checkpointer, attempt.Repeats = left.key, j.keeper(left), j.task.Repeats
	attempt.RunSecrets, attempt.ShowRequest = j.sharedSecrets(), j.showRequest
	attempt.Spawn = func(ctx context.Context, name string, inputs *value.Object) (run.Child, error) {
		if j.task.Attempts > 1 { // The step's own retry starts its child afresh.
			left.child = uuid.Nil
		}
		return patiently(ctx, func() (run.Child, error) {
			return j.spawn(ctx, name, inputs, fmt.Sprint("attempt ", j.task.Attempts), left)
		})
	}
	attempt.Own, attempt.Began, attempt.Tried = placeKey(j.place()), j.visit.Began, left.tried
	if j.task.Attempts > 1 || j.task.Repeats > 0 {
		attempt.Tried = cmp.Or(left.tried, j.visit.Began)
	}
	if site := j.lineage.site(j.RunID, j.def, j.step.ID); err == nil && site != nil && j.usesWorkspace(ctx, j.step, j.row.TenantID, j.visit.Began, j.lineage.Test) {
		return j.inWorkspace(ctx, site, attempt)
	}
	return attempt.Execute, err
}

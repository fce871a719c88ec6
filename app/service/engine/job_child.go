package engine

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
	"millrace/db"
)

var errTooDeep = problem.New(problem.Invalid,
	"subworkflows are nested deeper than the limit of %d; look for one that calls itself", workflow.MaxDepth)

// spawn prepares the child run of a step, and waits while the database is out of reach.
// If an earlier run left a child, the new one retries that. call tells it from the other children of the same work.
func (j *job) spawn(ctx context.Context, name string, given *value.Object, call string, prior priorWork) (run.Child, error) {
	if len(j.meta.Ancestors) >= workflow.MaxDepth {
		return run.Child{}, j.refuseDeeperChild()
	}
	child, err := db.RetryTransient(ctx, func() (run.Child, error) { return j.prepareChild(ctx, name, given, prior) })
	if err != nil {
		return run.Child{}, err
	}
	child.KeySeed = run.KeySeed(prior.key+" "+call, child.Earlier)
	return child, nil
}

func (j *job) prepareChild(ctx context.Context, name string, given *value.Object, prior priorWork) (run.Child, error) {
	child, err := j.findChildWorkflow(ctx, name)
	if err != nil {
		return run.Child{}, err
	}
	inputs, err := child.Definition.Bind(given)
	if err != nil {
		return run.Child{}, err
	}
	if err := j.engine.checkInputFiles(ctx, j.tenant, child.Definition, j.meta, inputs); err != nil {
		return run.Child{}, err
	}
	child.Inputs = value.Encode(inputs)
	if prior.child != uuid.Nil {
		if err := j.resumeChild(ctx, &child, prior); err != nil {
			return run.Child{}, err
		}
		inputs, _ = child.Inputs.Object() // It was written by Encode.
	}
	child.Slot, err = j.engine.slotFor(child.Definition, j.meta, step.Data{Now: j.began, Inputs: inputs})
	return child, err
}

// findChildWorkflow returns a new child of the step's inline workflow, or else of the named one.
func (j *job) findChildWorkflow(ctx context.Context, name string) (run.Child, error) {
	if j.step.Inline != nil {
		return run.Child{
			ID:           db.NewID(),
			WorkflowID:   j.workflowID,
			WorkflowName: j.workflowName,
			VersionID:    j.versionID,
			Inline:       slices.Concat(j.meta.Inline, []string{j.step.ID}),
			Definition:   j.step.Inline,
		}, nil
	}
	w, err := j.catalog.Workflow(ctx, j.tenant, name)
	if err != nil {
		return run.Child{}, err
	}
	if err := w.CheckRunnable(); err != nil {
		return run.Child{}, err
	}
	return run.Child{ID: db.NewID(), WorkflowID: w.ID, WorkflowName: w.Name, VersionID: w.VersionID, Definition: w.Definition}, nil
}

// resumeChild makes the child a retry of the prior one, if that is of the same workflow and was given the same work.
// It then gets the inputs that the prior one began with: rendered again, they might hold another time or run id.
func (j *job) resumeChild(ctx context.Context, child *run.Child, prior priorWork) error {
	before, err := j.history.Run(ctx, j.tenant, prior.child, history.WithResult)
	if err != nil {
		return err
	}
	sameWork := before.Inputs == child.Inputs || prior.childUnedited
	if before.WorkflowID != child.WorkflowID || !sameWork {
		return nil
	}
	child.Earlier = slices.Concat([]uuid.UUID{prior.child}, before.Earlier)
	if value.Identical(before.Definition.Spec.Get("inputs"), child.Definition.Spec.Get("inputs")) {
		child.Inputs = before.Inputs
	}
	child.Restart, err = j.history.PlanRestart(ctx, j.tenant, before, child.Definition)
	return err
}

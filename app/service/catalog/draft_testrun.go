package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

const testNotStarted = "The test did not start. Correct these problems first."

// TestSpec returns the spec that a test of the draft runs. If only is empty, that is the whole workflow. Otherwise it
// is that one step, with stand-ins for the steps in withData, which have outcomes from the last run.
func (d *Draft) TestSpec(only string, withData []string) (*value.Object, error) {
	def := d.Resource.Workflow
	if def == nil {
		return nil, problem.New(problem.Invalid, "Only a workflow can be tested.")
	}
	step := def.Step(only)
	if only != "" && (step == nil || step == def.Result) {
		return nil, problem.New(problem.Invalid,
			"The draft has no step %q%s", value.Shorten(only, 80), problem.Suggest(only, def.StepIDs()))
	}
	if step != nil {
		return d.stepTestSpec(step, withData)
	}
	if err := d.SpecProblems(testNotStarted); err != nil {
		return nil, err
	}
	return def.Spec, nil
}

// stepTestSpec ignores the problems of the other steps.
func (d *Draft) stepTestSpec(step *workflow.Step, withData []string) (*value.Object, error) {
	concernsStep := func(at problem.Path) bool {
		return at.HasPrefix("spec", "inputs") || at.HasPrefix("spec", "steps", strconv.Itoa(step.Index))
	}
	if err := d.problemsAt(concernsStep).Err(testNotStarted); err != nil {
		return nil, err
	}
	read := step.StepsRead()
	hasData := func(id string) bool { return slices.Contains(withData, id) }
	if len(read) > 0 && !slices.ContainsFunc(read, hasData) {
		return nil, problem.New(problem.Conflict, "This step reads %s, which the last run has no data for. "+
			"Test the whole workflow, or that step, first.", problem.Names(read))
	}
	return d.Resource.Workflow.SingleStepSpec(step, withData), nil
}

// SpecProblems returns an error with the given message if the draft's spec has errors. It ignores the metadata,
// because a draft needs no name to be tested.
func (d *Draft) SpecProblems(message string) error {
	return d.problemsAt(func(at problem.Path) bool { return !at.HasPrefix("metadata") }).Err(message)
}

func (d *Draft) problemsAt(matches func(problem.Path) bool) *problem.List {
	var problems problem.List
	for _, p := range d.Problems.All() {
		if matches(p.Path) {
			problems.Add(p)
		}
	}
	return &problems
}

// StoreTestWorkflow stores a workflow's spec outside any history, so that the engine can run it as a test of the draft.
func (c *Catalog) StoreTestWorkflow(
	ctx context.Context, caller access.Caller, d *Draft, spec *value.Object,
) (Workflow, error) {
	entry, err := c.storeTestVersion(ctx, caller, d, resource.KindWorkflow, spec)
	if err != nil {
		return Workflow{}, err
	}
	return c.reader(caller.Tenant).withDefinition(ctx, entry)
}

// StoreChatWorkflow stores the draft of a playbook outside any history, together with a workflow that sends its input
// "message" to that playbook. It returns the workflow, and the id of the playbook's version.
func (c *Catalog) StoreChatWorkflow(ctx context.Context, caller access.Caller, d *Draft) (Workflow, int64, error) {
	if err := d.SpecProblems("The message was not sent. Correct these problems first."); err != nil {
		return Workflow{}, 0, err
	}
	playbook, err := c.storeTestVersion(ctx, caller, d, d.Kind, d.Resource.Spec)
	if err != nil {
		return Workflow{}, 0, err
	}
	w, err := c.StoreTestWorkflow(ctx, caller, d, chatWorkflowSpec(playbook.Name))
	if err != nil {
		return Workflow{}, 0, err
	}
	return w, playbook.VersionID, nil
}

func chatWorkflowSpec(playbook string) *value.Object {
	step := value.NewObject(
		"id", "chat",
		"type", "agent",
		"agent", value.NewObject("playbook", playbook, "prompt", "{{ inputs.message }}", "shareSession", true),
		"timeoutSeconds", value.Int(600),
		"retry", value.NewObject("maximumAttempts", value.Int(1)),
	)
	return value.NewObject("inputs", []any{value.NewObject("name", "message")}, "steps", []any{step})
}

// storeTestVersion stores spec as a detached version. It stores the draft too, so that the tests of a new resource
// all get the id that the resource will have.
func (c *Catalog) storeTestVersion(
	ctx context.Context, caller access.Caller, d *Draft, kind string, spec *value.Object,
) (Entry, error) {
	if err := c.CheckTestable(ctx, caller.Tenant, d); err != nil {
		return Entry{}, err
	}
	entry := Entry{Kind: kind, Name: cmp.Or(d.Saved.Name, d.Resource.Name, "untitled")}
	err := c.withTx(ctx, caller, func(w writer) error {
		locked, err := w.lockDraft(ctx, d.Kind, d.Saved.Name)
		if err != nil {
			return err
		}
		if err := w.ensureDraftStored(ctx, locked, d.Base); err != nil {
			return err
		}
		if err := w.markDraftTested(ctx, locked); err != nil {
			return err
		}
		entry.ID = locked.ID
		entry.VersionID, err = insertDetachedVersion(ctx, w.queries, caller, kind, entry.Name, spec)
		if err != nil {
			return err
		}
		return w.storeDraftPosition(ctx, locked)
	})
	return entry, err
}

// markDraftTested changes the draft's current state in place, so that it adds no step to undo and redo still works.
func (w writer) markDraftTested(ctx context.Context, d *Draft) error {
	state, err := json.Marshal(d.Tested())
	if err != nil {
		return fmt.Errorf("encode a draft: %w", err)
	}
	params := db.ReplaceDraftStateParams{DraftID: d.row.ID, Number: d.row.Current, State: string(state)}
	if err := w.queries.ReplaceDraftState(ctx, params); err != nil {
		return fmt.Errorf("mark a draft as tested: %w", err)
	}
	return nil
}

// SetTestRun stores the id of a draft's latest test run. uuid.Nil clears it.
func (c *Catalog) SetTestRun(ctx context.Context, caller access.Caller, d *Draft, runID uuid.UUID) error {
	err := c.queries.SetDraftTest(ctx, db.SetDraftTestParams{
		TenantID: caller.Tenant.ID,
		Owner:    caller.Name,
		Kind:     d.Kind,
		Name:     d.Saved.Name,
		TestRun:  &runID,
	})
	if err != nil {
		return fmt.Errorf("store a draft's test run: %w", err)
	}
	return nil
}

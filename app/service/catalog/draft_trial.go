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
	"millrace/db"
)

const untestable = "The test did not start. Correct these problems first."

// TestSpec is what a test of the draft runs: all of it or, given an id, that step beside the known ones.
// A step's test minds only the problems of that step.
func (d *Draft) TestSpec(only string, known []string) (*value.Object, error) {
	def := d.Resource.Workflow
	if def == nil {
		return nil, problem.New(problem.Invalid, "Only a workflow can be tested.")
	}
	var problems problem.List
	s := def.Step(only)
	if only != "" && (s == nil || s == def.Result) {
		return nil, problem.New(problem.Invalid, "The draft has no step %q%s", value.Shorten(only, 80), problem.Suggest(only, def.StepIDs()))
	}
	for _, p := range d.Problems.All() {
		if !p.Path.HasPrefix("metadata") && (s == nil || p.Path.HasPrefix("spec", "inputs") || p.Path.HasPrefix("spec", "steps", strconv.Itoa(s.Index))) {
			problems.Add(p)
		}
	}
	if err := problems.Err(untestable); err != nil || s == nil {
		return def.Spec, err
	}
	if read := s.StepsRead(); len(read) > 0 && !slices.ContainsFunc(read, func(id string) bool { return slices.Contains(known, id) }) {
		return nil, problem.New(problem.Conflict, "This step reads %s, which the last run has no data for. Test the whole workflow, or that step, first.", problem.Names(read))
	}
	return def.Alone(s, known), nil
}

// SpecProblems refuses a draft whose spec has errors. It needs no name to be tried.
func (d *Draft) SpecProblems(message string) error {
	var problems problem.List
	for _, p := range d.Problems.All() {
		if !p.Path.HasPrefix("metadata") {
			problems.Add(p)
		}
	}
	return problems.Err(message)
}

// ForTest stores a spec as a version that belongs to no history, so that the engine can run it like any other.
func (c *Catalog) ForTest(ctx context.Context, caller access.Caller, d *Draft, spec *value.Object) (Workflow, error) {
	entry, err := c.storeAside(ctx, caller, d, resource.KindWorkflow, spec)
	if err != nil {
		return Workflow{}, err
	}
	return c.withDefinition(ctx, c.queries, caller.Tenant, entry)
}

// ForChat stores a playbook's draft likewise, and a workflow that puts the input "message" to it.
func (c *Catalog) ForChat(ctx context.Context, caller access.Caller, d *Draft) (w Workflow, playbookVersion int64, err error) {
	if err := d.SpecProblems("The message was not sent. Correct these problems first."); err != nil {
		return w, 0, err
	}
	playbook, err := c.storeAside(ctx, caller, d, d.Kind, d.Resource.Spec)
	if err != nil {
		return w, 0, err
	}
	turn := value.NewObject("playbook", playbook.Name, "prompt", "{{ inputs.message }}", "shareSession", true)
	step := value.NewObject("id", "chat", "type", "agent", "agent", turn, "timeoutSeconds", value.Int(600), "retry", value.NewObject("maximumAttempts", value.Int(1)))
	w, err = c.ForTest(ctx, caller, d, value.NewObject("inputs", []any{value.NewObject("name", "message")}, "steps", []any{step}))
	return w, playbook.VersionID, err
}

func (c *Catalog) storeAside(ctx context.Context, caller access.Caller, d *Draft, kind string, spec *value.Object) (entry Entry, err error) {
	if err := c.MayTry(ctx, caller.Tenant, d); err != nil {
		return entry, err
	}
	entry, encoded := Entry{Kind: kind, Name: cmp.Or(d.Saved.Name, d.Resource.Name, "untitled")}, value.Encode(spec)
	err = c.withDraft(ctx, caller, d.Kind, d.Saved.Name, func(s saver, locked *Draft) error {
		if err := s.begin(ctx, locked, d.Base); err != nil {
			return err
		}
		if err := s.noteTested(ctx, locked); err != nil {
			return err
		}
		entry.ID = locked.ID
		entry.VersionID, err = s.queries.InsertVersion(ctx, db.InsertVersionParams{
			OrganizationID: caller.Tenant.OrganizationID, TenantID: caller.Tenant.ID,
			Kind: entry.Kind, Name: entry.Name, Hash: hashOf(encoded), Spec: string(encoded), CreatedBy: caller.Name,
		})
		return cmp.Or(err, s.queries.MoveDraft(ctx, db.MoveDraftParams{ID: locked.row.ID, Current: locked.row.Current, LastKey: locked.Stamp}))
	})
	return entry, err
}

// noteTested changes the draft's current state in place, so that it is no step to undo and redo still works.
func (s saver) noteTested(ctx context.Context, d *Draft) error {
	state, err := json.Marshal(d.Tested())
	if err != nil {
		return fmt.Errorf("encode the draft: %w", err)
	}
	return s.queries.ReplaceDraftState(ctx, db.ReplaceDraftStateParams{DraftID: d.row.ID, Number: d.row.Current, State: string(state)})
}

// NoteTest remembers a draft's latest test or, given uuid.Nil, forgets it.
func (c *Catalog) NoteTest(ctx context.Context, caller access.Caller, d *Draft, runID uuid.UUID) error {
	return c.queries.SetDraftTest(ctx, db.SetDraftTestParams{TenantID: caller.Tenant.ID, Owner: caller.Name, Kind: d.Kind, Name: d.Saved.Name, TestRun: &runID})
}

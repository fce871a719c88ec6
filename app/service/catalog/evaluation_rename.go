package catalog

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// A saved evaluation names its workflow's steps by their ids in the latest version that may run. When a save renames
// a step, the code in this file saves the evaluation again with the new id.

// renameFunc returns an evaluation's spec with other step ids. It doesn't change the spec that it is given.
type renameFunc func(spec *value.Object) *value.Object

// CasesFor rewrites the spec of a saved evaluation so that it names the steps as w's version does.
func (c *Catalog) CasesFor(ctx context.Context, w Workflow, spec *value.Object) (*value.Object, error) {
	definitions, err := c.reader(w.Tenant).definitionsSince(ctx, w.Entry, w.Version)
	if err != nil {
		return nil, err
	}
	slices.Reverse(definitions)
	return followRenames(spec, definitions), nil
}

// CasesFrom is the reverse of CasesFor. It takes a spec that names the steps as w's version does.
func (c *Catalog) CasesFrom(ctx context.Context, w Workflow, spec *value.Object) (*value.Object, error) {
	definitions, err := c.reader(w.Tenant).definitionsSince(ctx, w.Entry, w.Version)
	if err != nil {
		return nil, err
	}
	return followRenames(spec, definitions), nil
}

// followRenames carries a spec from the first of the definitions to the last, one version at a time.
func followRenames(spec *value.Object, definitions []*workflow.Definition) *value.Object {
	for i := 1; i < len(definitions); i++ {
		spec = resource.FollowRenames(spec, definitions[i-1], definitions[i])
	}
	return spec
}

// definitionsSince lists the versions of a workflow that may run, from the one with the given number to the latest.
func (r reader) definitionsSince(ctx context.Context, e Entry, number int) ([]*workflow.Definition, error) {
	ids, err := r.queries.ClearedSince(ctx, db.ClearedSinceParams{TenantID: r.tenant.ID, ResourceID: e.ID, Number: number})
	if err != nil {
		return nil, fmt.Errorf("list the versions of %s: %w", e.Name, err)
	}
	var definitions []*workflow.Definition
	for _, id := range ids {
		version, err := r.version(ctx, id)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, version.Workflow)
	}
	return definitions, nil
}

// renameInOwnEvaluations updates a workflow's evaluations for the steps that its latest version has renamed.
// It is called when that version becomes one that may run.
func (w writer) renameInOwnEvaluations(ctx context.Context, e Entry) error {
	previous, err := w.lastRunnableBefore(ctx, e, e.Latest.Version)
	if err != nil {
		return err
	}
	if previous == 0 {
		return nil
	}
	definitions, err := w.definitionsSince(ctx, e, previous)
	if err != nil {
		return err
	}
	if !resource.RenamesSteps(definitions[0], definitions[1]) {
		return nil
	}
	return w.renameInEvaluationsOf(ctx, e, func(spec *value.Object) *value.Object {
		return followRenames(spec, definitions)
	})
}

// renameInCallersEvaluations updates the evaluations of the workflows that call child, for the steps that have other
// ids in next. It is called when next is about to become the child's live version.
func (w writer) renameInCallersEvaluations(ctx context.Context, child Entry, next VersionRef) error {
	before, err := w.version(ctx, child.VersionID)
	if err != nil {
		return err
	}
	after, err := w.version(ctx, next.VersionID)
	if err != nil {
		return err
	}
	if !resource.RenamesSteps(before.Workflow, after.Workflow) {
		return nil
	}
	users, err := w.usersOf(ctx, child)
	if err != nil {
		return err
	}
	for _, user := range users {
		if user.Kind != resource.KindWorkflow {
			continue
		}
		parent, err := w.workflow(ctx, user.Name)
		if err != nil {
			return err
		}
		rename := func(spec *value.Object) *value.Object {
			return resource.FollowChildRenames(spec, parent.Definition, child.references(), before.Workflow, after.Workflow)
		}
		if err := w.renameInEvaluationsOf(ctx, parent.Entry, rename); err != nil {
			return err
		}
	}
	return nil
}

// renameInEvaluationsOf applies rename to each evaluation that tests a workflow.
func (w writer) renameInEvaluationsOf(ctx context.Context, tested Entry, rename renameFunc) error {
	params := db.EvaluationsThatMentionParams{TenantID: w.tenant.ID, Names: tested.references()}
	names, err := w.queries.EvaluationsThatMention(ctx, params)
	if err != nil {
		return fmt.Errorf("list the evaluations of %s: %w", tested.Name, err)
	}
	// The query searches the specs as text, so it also finds evaluations of other workflows.
	renameIfTested := func(spec *value.Object) *value.Object {
		if !slices.Contains(tested.references(), spec.Text("workflow")) {
			return spec
		}
		return rename(spec)
	}
	for _, name := range names {
		if err := w.renameInEvaluation(ctx, name, renameIfTested); err != nil {
			return fmt.Errorf("rename steps in the evaluation %s: %w", name, err)
		}
	}
	return nil
}

// renameInEvaluation saves an evaluation's live version again with the new ids. That needs no review, since the cases
// test what they did before. A version that waits for review is submitted again after it, with the new ids too.
func (w writer) renameInEvaluation(ctx context.Context, name string, rename renameFunc) error {
	e, err := w.get(ctx, resource.KindEvaluation, name)
	if err != nil {
		return err
	}
	latest, err := w.pastVersion(ctx, e, e.Latest.Version)
	if err != nil {
		return err
	}
	isPending := e.Review == Pending
	renamedLatest := value.Encode(rename(latest.Version.Spec))
	if isPending && hashOf(renamedLatest) == latest.Hash {
		return nil // Its author has renamed the steps already.
	}
	if !e.NoLiveVersion {
		running, err := w.version(ctx, e.VersionID)
		if err != nil {
			return err
		}
		e, err = w.addRenamedVersion(ctx, e, value.Encode(rename(running.Spec)), NotReviewed)
		if err != nil {
			return err
		}
	}
	if !isPending {
		return nil
	}
	asAuthor := w
	asAuthor.caller.Name = latest.CreatedBy
	_, err = asAuthor.addRenamedVersion(ctx, e, renamedLatest, Pending)
	return err
}

// addRenamedVersion adds a version to an evaluation, unless it would be the same as the live one.
func (w writer) addRenamedVersion(ctx context.Context, old Entry, spec value.JSON, review Review) (Entry, error) {
	hash := hashOf(spec)
	if !old.NoLiveVersion && hash == old.Hash {
		return old, nil
	}
	e := old
	e.Latest = VersionRef{Version: old.Latest.Version + 1, Hash: hash}
	e.Review = review
	params := db.SetLatestParams{TenantID: w.tenant.ID, ID: e.ID, Latest: e.Latest.Version}
	if err := w.queries.SetLatest(ctx, params); err != nil {
		return Entry{}, fmt.Errorf("set the latest version: %w", err)
	}
	e, err := w.addVersion(ctx, old, e, spec)
	if err != nil {
		return Entry{}, err
	}
	if err := w.auditResource(ctx, e, "save", "version %d, which follows renamed steps", e.Latest.Version); err != nil {
		return Entry{}, err
	}
	return e, nil
}

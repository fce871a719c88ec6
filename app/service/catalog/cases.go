package catalog

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// An evaluation names its workflow's steps as the latest version that may run has them. This file keeps that so.

// StoreCases stores an evaluation's spec as a version that belongs to no history, so that the engine can run its cases.
func (c *Catalog) StoreCases(ctx context.Context, caller access.Caller, spec *value.Object) (versionID int64, _ error) {
	if err := c.queries.DeleteOldCaseCopies(ctx, caller.Tenant.ID); err != nil {
		return 0, fmt.Errorf("delete old copies of cases: %w", err)
	}
	encoded := value.Encode(spec)
	return c.queries.InsertVersion(ctx, db.InsertVersionParams{
		OrganizationID: caller.Tenant.OrganizationID, TenantID: caller.Tenant.ID, Kind: resource.KindEvaluation,
		Name: spec.Text("workflow"), Hash: hashOf(encoded), Spec: string(encoded), CreatedBy: caller.Name,
	})
}

// CasesFor rewrites an evaluation's spec so that it names the steps as w's version has them.
func (c *Catalog) CasesFor(ctx context.Context, w Workflow, spec *value.Object) (*value.Object, error) {
	definitions, err := c.definitionsSince(ctx, c.queries, w.Tenant, w.Entry, w.Version)
	slices.Reverse(definitions)
	return followAll(spec, definitions), err
}

// CasesFrom is the reverse of CasesFor: it takes a spec that names the steps as w's version has them.
func (c *Catalog) CasesFrom(ctx context.Context, w Workflow, spec *value.Object) (*value.Object, error) {
	definitions, err := c.definitionsSince(ctx, c.queries, w.Tenant, w.Entry, w.Version)
	return followAll(spec, definitions), err
}

func followAll(spec *value.Object, definitions []*workflow.Definition) *value.Object {
	for i := 1; i < len(definitions); i++ {
		spec = resource.FollowRenames(spec, definitions[i-1], definitions[i])
	}
	return spec
}

// definitionsSince lists the versions of a workflow that may run, from the one with the number to the latest.
func (c *Catalog) definitionsSince(ctx context.Context, q *db.Queries, tenant access.Tenant, e Entry, number int) ([]*workflow.Definition, error) {
	ids, err := q.ClearedSince(ctx, db.ClearedSinceParams{TenantID: tenant.ID, ResourceID: e.ID, Number: number})
	if err != nil {
		return nil, fmt.Errorf("list the versions of %s: %w", e.Name, err)
	}
	var definitions []*workflow.Definition
	for _, id := range ids {
		version, err := c.versions.load(ctx, q, tenant.ID, id)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, version.Workflow)
	}
	return definitions, nil
}

// renameInEvaluations has a workflow's evaluations follow the steps that its newly cleared version has renamed.
func (s saver) renameInEvaluations(ctx context.Context, w Entry) error {
	tenant := s.caller.Tenant
	previous, err := s.queries.LatestCleared(ctx, db.LatestClearedParams{TenantID: tenant.ID, ResourceID: w.ID, Before: w.Latest.Version})
	if err != nil || previous == 0 {
		return err
	}
	definitions, err := s.definitionsSince(ctx, s.queries, tenant, w, previous)
	if err != nil || !resource.RenamesSteps(definitions[0], definitions[1]) {
		return err
	}
	return s.rewriteEvaluations(ctx, w, func(spec *value.Object) *value.Object { return followAll(spec, definitions) })
}

// renameInCallers has the evaluations of the workflows that call w follow its renamed steps, as another of its versions begins to run.
func (s saver) renameInCallers(ctx context.Context, w Entry, next VersionRef) error {
	tenant := s.caller.Tenant
	before, err := s.versions.load(ctx, s.queries, tenant.ID, w.VersionID)
	if err != nil {
		return err
	}
	after, err := s.versions.load(ctx, s.queries, tenant.ID, next.VersionID)
	if err != nil || !resource.RenamesSteps(before.Workflow, after.Workflow) {
		return err
	}
	users, err := usersOf(ctx, s.queries, tenant, w)
	if err != nil {
		return err
	}
	for _, user := range users {
		if user.Kind != resource.KindWorkflow {
			continue
		}
		caller, err := s.WorkflowIn(ctx, s.queries, tenant, user.Name)
		if err != nil {
			return err
		}
		err = s.rewriteEvaluations(ctx, caller.Entry, func(spec *value.Object) *value.Object {
			return resource.FollowChildRenames(spec, caller.Definition, w.names(), before.Workflow, after.Workflow)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// rewriteEvaluations applies a change of step ids to each evaluation of a workflow.
func (s saver) rewriteEvaluations(ctx context.Context, w Entry, rename func(spec *value.Object) *value.Object) error {
	evaluations, err := s.queries.EvaluationsThatMention(ctx, db.EvaluationsThatMentionParams{TenantID: s.caller.Tenant.ID, Names: w.names()})
	if err != nil {
		return fmt.Errorf("list the evaluations of %s: %w", w.Name, err)
	}
	follow := func(spec *value.Object) *value.Object {
		if !slices.Contains(w.names(), spec.Text("workflow")) {
			return spec
		}
		return rename(spec)
	}
	for _, name := range evaluations {
		if err := s.renameInEvaluation(ctx, name, follow); err != nil {
			return fmt.Errorf("rename steps in the evaluation %s: %w", name, err)
		}
	}
	return nil
}

// names lists all that a resource may be called by.
func (e Entry) names() []string {
	if e.Alias == "" {
		return []string{e.Name, e.ID.String()}
	}
	return []string{e.Name, e.ID.String(), e.Alias}
}

// renameInEvaluation saves the evaluation's live version again with the new ids. That needs no review, since the cases
// test what they did before. A version that waits for review is submitted again after it, with the new ids too.
func (s saver) renameInEvaluation(ctx context.Context, name string, follow func(*value.Object) *value.Object) error {
	e, err := get(ctx, s.queries, s.caller.Tenant, resource.KindEvaluation, name)
	if err != nil {
		return err
	}
	latest, err := s.past(ctx, s.queries, s.caller.Tenant, e, e.Latest.Version)
	if err != nil {
		return err
	}
	waits, submitted := e.Review == Pending, value.Encode(follow(latest.Version.Spec))
	if waits && hashOf(submitted) == latest.Hash {
		return nil // Its author has renamed the steps already.
	}
	if !e.Idle {
		running, err := s.versions.load(ctx, s.queries, s.caller.Tenant.ID, e.VersionID)
		if err != nil {
			return err
		}
		if e, err = s.addRenamed(ctx, e, value.Encode(follow(running.Spec)), ""); err != nil {
			return err
		}
	}
	if !waits {
		return nil
	}
	s.caller.Name = latest.CreatedBy
	_, err = s.addRenamed(ctx, e, submitted, Pending)
	return err
}

func (s saver) addRenamed(ctx context.Context, old Entry, spec value.JSON, review Review) (Entry, error) {
	if !old.Idle && hashOf(spec) == old.Hash {
		return old, nil
	}
	e := old
	e.Latest, e.Review = VersionRef{Version: old.Latest.Version + 1, Hash: hashOf(spec)}, review
	if err := s.queries.SetLatest(ctx, db.SetLatestParams{TenantID: s.caller.Tenant.ID, ID: e.ID, Latest: e.Latest.Version}); err != nil {
		return e, err
	}
	e, err := s.addVersion(ctx, e, old, spec)
	if err != nil {
		return e, err
	}
	return e, s.record(ctx, e, "save", "version %d, which follows renamed steps", e.Latest.Version)
}

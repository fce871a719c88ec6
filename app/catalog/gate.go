package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/db"
)

// Evaluation is one that can be run.
type Evaluation struct {
	Entry
	*resource.Evaluation
}

// Evaluation finds one, at its live version.
func (c *Catalog) Evaluation(ctx context.Context, tenant access.Tenant, ref string) (Evaluation, error) {
	return c.evaluation(ctx, c.queries, tenant, ref)
}

func (c *Catalog) evaluation(ctx context.Context, q *db.Queries, tenant access.Tenant, ref string) (Evaluation, error) {
	e, err := get(ctx, q, tenant, resource.KindEvaluation, ref)
	if err != nil {
		return Evaluation{}, err
	}
	version, err := c.versions.load(ctx, q, tenant.ID, e.VersionID)
	return Evaluation{e, cmp.Or(version, &Version{}).Evaluation}, err
}

// Runnable refuses one that waits for its first review.
func (e Evaluation) Runnable() error { return e.unreviewed() }

// Result is how a version of an evaluation has gone on a version of its workflow.
type Result db.ResultSummary

// Verdict is where a result or one of its cases stands.
type Verdict string

// The verdicts.
const (
	Running Verdict = "running"
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
)

// Verdict is Running until every case is decided.
func (r Result) Verdict() Verdict {
	switch {
	case r.Passed+r.Failed < r.Cases:
		return Running
	case r.Passed >= r.Needed:
		return Passed
	default:
		return Failed
	}
}

// LatestResult is that of an evaluation as it is now, on one hash of a workflow; nil if there is none.
func (c *Catalog) LatestResult(ctx context.Context, w Workflow, e Evaluation, hash string) (*Result, error) {
	return latestResult(ctx, c.queries, w, e, hash)
}

func latestResult(ctx context.Context, q *db.Queries, w Workflow, e Evaluation, hash string) (*Result, error) {
	row, err := q.LatestResult(ctx, db.LatestResultParams{TenantID: w.Tenant.ID, EvaluationID: e.ID, EvaluationHash: e.Hash, WorkflowID: w.ID, Hash: hash})
	if db.IsNoRows(err) {
		return nil, nil
	}
	return new(Result(row)), err
}

// admit goes by the latest result alone, or a case that fails now and then would let anything through.
func (s saver) admit(ctx context.Context, w Workflow, env Environment) error {
	if env.Gate == "" {
		return nil
	}
	gate, err := s.evaluation(ctx, s.queries, w.Tenant, env.Gate)
	if err != nil {
		return err
	}
	stopped := fmt.Sprintf("The gate of %s stopped version %d: the evaluation %q", env.Name, w.Version, gate.Name)
	switch r, err := latestResult(ctx, s.queries, w, gate, w.Hash); {
	case err != nil:
		return err
	case r == nil:
		return problem.New(problem.Conflict, "%s, as it is now, has not been run on it. Evaluate that version first.", stopped)
	case r.Verdict() == Running:
		return problem.New(problem.Conflict, "%s is still running on it. Try again when it has ended.", stopped)
	case r.Verdict() == Failed:
		return problem.New(problem.Conflict, "%s failed on it, in %d of %d cases. Correct the workflow, and evaluate the new version.", stopped, r.Failed, r.Cases)
	default:
		return nil
	}
}

// SetGate has an evaluation guard an environment or, given "", removes the gate.
func (c *Catalog) SetGate(ctx context.Context, caller access.Caller, ref, name, evaluation string) error {
	return c.withEnvironment(ctx, caller, ref, name, func(s saver, e Entry, env Environment) error {
		if evaluation == "" {
			return s.removeGate(ctx, e, env)
		}
		gate, err := c.evaluation(ctx, s.queries, caller.Tenant, evaluation)
		if err = cmp.Or(err, gate.Runnable(), e.unreviewed()); err != nil {
			return err
		}
		if !slices.Contains([]string{e.Name, e.Alias, e.ID.String()}, gate.Workflow) {
			return problem.New(problem.Invalid, "The evaluation %q tests %q. Choose one of this workflow's.", gate.Name, gate.Workflow)
		}
		if name == Prod && env.Gate == "" {
			err = s.beginGate(ctx, e, Environment{Name: Prod, Version: env.Version, Gate: gate.Name})
		}
		return cmp.Or(err, s.queries.SetGate(ctx, db.SetGateParams{TenantID: caller.Tenant.ID, WorkflowID: e.ID, Name: name, GateID: &gate.ID}),
			s.record(ctx, e, "gate", "%s is guarded by %s", name, gate.Name))
	})
}

// beginGate has prod's version run if the new gate admits it. Otherwise what runs goes on running, as prod's, until a promotion.
func (s saver) beginGate(ctx context.Context, e Entry, prod Environment) error {
	if prod.Version > 0 {
		w, err := s.atVersion(ctx, s.queries, s.caller.Tenant, e, prod.Version)
		if err == nil {
			err = s.admit(ctx, w, prod)
		}
		if err == nil {
			_, err = s.goLive(ctx, e, w.Edition)
		}
		if !problem.Is(err, problem.Conflict) {
			return err
		}
	}
	return s.point(ctx, e, Prod, e.Version)
}

func (s saver) removeGate(ctx context.Context, e Entry, env Environment) error {
	if env.Gate == "" {
		return nil
	}
	tenant := s.caller.Tenant
	err := cmp.Or(s.queries.SetGate(ctx, db.SetGateParams{TenantID: tenant.ID, WorkflowID: e.ID, Name: env.Name}), s.record(ctx, e, "gate", "%s has no gate", env.Name))
	if err != nil || env.Name != Prod {
		return err
	}
	number, err := s.queries.LatestCleared(ctx, db.LatestClearedParams{TenantID: tenant.ID, ResourceID: e.ID})
	past, pastErr := s.past(ctx, s.queries, tenant, e, number)
	if err = cmp.Or(err, pastErr); err == nil {
		_, err = s.goLive(ctx, e, past.edition)
	}
	return err
}

func (s saver) guardedBy(ctx context.Context, e Entry) ([]string, error) {
	return s.queries.GuardedBy(ctx, db.GuardedByParams{TenantID: s.caller.Tenant.ID, GateID: e.ID})
}

// checkGatesHold keeps an editor from getting round a gate by making its evaluation easier.
func (s saver) checkGatesHold(ctx context.Context, r *resource.Resource, old Entry) error {
	if r.Kind != resource.KindEvaluation || s.caller.Can(access.Administer) {
		return nil
	}
	guarded, err := s.guardedBy(ctx, old)
	if err != nil || guarded == nil {
		return err
	}
	before, err := s.versions.load(ctx, s.queries, s.caller.Tenant.ID, old.VersionID)
	if err == nil && resource.Weakens(before.Spec, r.Spec) {
		err = problem.New(problem.Conflict, "Nothing was saved. %q is the gate of %s, so only an admin may make a change that could let more through. You may add cases, while all must pass.", r.Name, problem.Names(guarded))
	}
	return err
}

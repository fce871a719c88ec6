package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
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
func (e Evaluation) Runnable() error { return e.Unreviewed() }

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

// SetGate has an evaluation guard an environment or, given "", removes the gate. Neither changes what runs.
func (c *Catalog) SetGate(ctx context.Context, caller access.Caller, ref, name, evaluation string) error {
	return c.withEnvironment(ctx, caller, ref, name, func(s saver, e Entry, env Environment) error {
		if evaluation == "" {
			return s.removeGate(ctx, e, env)
		}
		gate, err := c.evaluation(ctx, s.queries, caller.Tenant, evaluation)
		if err = cmp.Or(err, gate.Runnable(), e.Unreviewed()); err != nil {
			return err
		}
		if !slices.Contains(e.names(), gate.Workflow) {
			return problem.New(problem.Invalid, "The evaluation %q tests %q. Choose one of this workflow's.", gate.Name, gate.Workflow)
		}
		if name == Prod && env.Version == 0 { // Otherwise the next save would run without passing the gate.
			if err := s.point(ctx, e, Prod, e.Version); err != nil {
				return fmt.Errorf("put the running version in prod: %w", err)
			}
		}
		if err := s.queries.SetGate(ctx, db.SetGateParams{TenantID: caller.Tenant.ID, WorkflowID: e.ID, Name: name, GateID: &gate.ID}); err != nil {
			return fmt.Errorf("set the gate: %w", err)
		}
		return s.record(ctx, e, "gate", "%s is guarded by %s", name, gate.Name)
	})
}

func (s saver) removeGate(ctx context.Context, e Entry, env Environment) error {
	if env.Gate == "" {
		return nil
	}
	if err := s.queries.SetGate(ctx, db.SetGateParams{TenantID: s.caller.Tenant.ID, WorkflowID: e.ID, Name: env.Name}); err != nil {
		return fmt.Errorf("remove the gate: %w", err)
	}
	return s.record(ctx, e, "gate", "%s has no gate", env.Name)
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

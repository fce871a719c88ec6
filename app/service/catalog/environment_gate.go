package catalog

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

// SetGate makes an evaluation the gate of an environment or, if evaluation is empty, removes the gate.
// Neither changes which version is live.
func (c *Catalog) SetGate(ctx context.Context, caller access.Caller, ref, name, evaluation string) error {
	return c.withEnvironment(ctx, caller, ref, name, func(w writer, e Entry, env Environment) error {
		if evaluation == "" {
			return w.removeGate(ctx, e, env)
		}
		return w.setGate(ctx, e, env, evaluation)
	})
}

func (w writer) setGate(ctx context.Context, e Entry, env Environment, evaluation string) error {
	gate, err := w.evaluation(ctx, evaluation)
	if err != nil {
		return err
	}
	if err := gate.CheckRunnable(); err != nil {
		return err
	}
	if err := e.CheckReviewed(); err != nil {
		return err
	}
	if !slices.Contains(e.references(), gate.Workflow) {
		return problem.New(problem.Invalid,
			"The evaluation %q tests %q. Choose one of this workflow's.", gate.Name, gate.Workflow)
	}
	// While prod points at no version, the next save would go live without passing the gate.
	if env.Name == Prod && env.Version == 0 {
		if err := w.pointEnvironment(ctx, e, Prod, e.Version); err != nil {
			return err
		}
	}
	params := db.SetGateParams{TenantID: w.tenant.ID, WorkflowID: e.ID, Name: env.Name, GateID: &gate.ID}
	if err := w.queries.SetGate(ctx, params); err != nil {
		return fmt.Errorf("set the gate: %w", err)
	}
	return w.auditResource(ctx, e, "gate", "%s is guarded by %s", env.Name, gate.Name)
}

func (w writer) removeGate(ctx context.Context, e Entry, env Environment) error {
	if env.Gate == "" {
		return nil
	}
	if err := w.queries.SetGate(ctx, db.SetGateParams{TenantID: w.tenant.ID, WorkflowID: e.ID, Name: env.Name}); err != nil {
		return fmt.Errorf("remove the gate: %w", err)
	}
	return w.auditResource(ctx, e, "gate", "%s has no gate", env.Name)
}

// checkGatePassed returns an error unless a version has passed the environment's gate, if that has one. Only the
// latest result counts, or a case that fails now and then would let anything through.
func (r reader) checkGatePassed(ctx context.Context, candidate Workflow, env Environment) error {
	if env.Gate == "" {
		return nil
	}
	gate, err := r.evaluation(ctx, env.Gate)
	if err != nil {
		return err
	}
	result, err := r.latestResult(ctx, candidate, gate, candidate.Hash)
	if err != nil {
		return err
	}
	stopped := fmt.Sprintf("The gate of %s stopped version %d: the evaluation %q", env.Name, candidate.Version, gate.Name)
	switch {
	case result == nil:
		return problem.New(problem.Conflict, "%s, as it is now, has not been run on it. Evaluate that version first.", stopped)
	case result.Verdict() == Running:
		return problem.New(problem.Conflict, "%s is still running on it. Try again when it has ended.", stopped)
	case result.Verdict() == Failed:
		return problem.New(problem.Conflict, "%s failed on it, in %d of %d cases. "+
			"Correct the workflow, and evaluate the new version.", stopped, result.Failed, result.Cases)
	default:
		return nil
	}
}

// environmentsGuardedBy lists the environments whose gate is e, each as in "prod of payout".
func (r reader) environmentsGuardedBy(ctx context.Context, e Entry) ([]string, error) {
	guarded, err := r.queries.GuardedBy(ctx, db.GuardedByParams{TenantID: r.tenant.ID, GateID: e.ID})
	if err != nil {
		return nil, fmt.Errorf("list what %s is the gate of: %w", e.Name, err)
	}
	return guarded, nil
}

// checkGateNotWeakened keeps an editor from getting round a gate by making its evaluation easier to pass.
func (w writer) checkGateNotWeakened(ctx context.Context, r *resource.Resource, old Entry) error {
	if r.Kind != resource.KindEvaluation || w.caller.Can(access.Administer) {
		return nil
	}
	guarded, err := w.environmentsGuardedBy(ctx, old)
	if err != nil {
		return err
	}
	if len(guarded) == 0 {
		return nil
	}
	before, err := w.version(ctx, old.VersionID)
	if err != nil {
		return err
	}
	if !resource.Weakens(before.Spec, r.Spec) {
		return nil
	}
	return problem.New(problem.Conflict,
		"Nothing was saved. %q is the gate of %s, so only an admin may make a change that could let more through. "+
			"You may add cases, while all must pass.", r.Name, problem.Names(guarded))
}

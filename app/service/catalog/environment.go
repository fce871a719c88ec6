package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

// Prod is the environment whose version is the live one. While it points at none, the latest version is live.
const Prod = "prod"

// EnvironmentNames lists the environments in the order in which a version goes through them.
var EnvironmentNames = []string{"dev", "staging", Prod}

// Environment points at a version of a workflow.
type Environment struct {
	Name string
	// Version is 0 while the environment points at none.
	Version    int
	PromotedBy string
	PromotedAt *time.Time
	// Gate names the evaluation that a version must pass to be promoted here, if there is one.
	Gate string
}

// Environments returns all environments of a workflow, in the order of EnvironmentNames.
func (c *Catalog) Environments(ctx context.Context, w Workflow) ([]Environment, error) {
	return c.reader(w.Tenant).environments(ctx, w.Entry)
}

func (r reader) environments(ctx context.Context, e Entry) ([]Environment, error) {
	rows, err := r.queries.ListEnvironments(ctx, db.ListEnvironmentsParams{TenantID: r.tenant.ID, WorkflowID: e.ID})
	if err != nil {
		return nil, fmt.Errorf("list the environments of %s: %w", e.Name, err)
	}
	all := make([]Environment, len(EnvironmentNames))
	for i, name := range EnvironmentNames {
		all[i].Name = name // An environment that was never used has no row.
		for _, row := range rows {
			if row.Name == name {
				all[i] = Environment(row)
			}
		}
	}
	return all, nil
}

func (r reader) environment(ctx context.Context, e Entry, name string) (Environment, error) {
	i := slices.Index(EnvironmentNames, name)
	if i < 0 {
		return Environment{}, problem.New(problem.Invalid,
			"There is no environment %.40q%s", name, problem.Suggest(name, EnvironmentNames))
	}
	all, err := r.environments(ctx, e)
	if err != nil {
		return Environment{}, err
	}
	return all[i], nil
}

// InEnvironment finds a workflow at the version of an environment or, if name is empty, at its live version.
// It takes an editor to get any version but the live one.
func (c *Catalog) InEnvironment(ctx context.Context, caller access.Caller, ref, name string) (Workflow, error) {
	r := c.reader(caller.Tenant)
	live, err := r.workflow(ctx, ref)
	if err != nil {
		return Workflow{}, err
	}
	if name == "" {
		return live, nil
	}
	env, err := r.environment(ctx, live.Entry, name)
	if err != nil {
		return Workflow{}, err
	}
	if name == Prod && env.Version == live.Version {
		return live, nil
	}
	if env.Version == 0 {
		return Workflow{}, problem.New(problem.Conflict, "%q has no version in %s. Promote one first.", live.Name, name)
	}
	promoted, err := r.workflowAtVersion(ctx, live.Entry, env.Version)
	if err != nil {
		return Workflow{}, err
	}
	if err := caller.Require(access.Write); err != nil {
		return Workflow{}, err
	}
	promoted.Environment = name
	return promoted, nil
}

// Promote points an environment at a version, if that has passed the environment's gate.
// A version that is promoted to prod becomes the live one.
func (c *Catalog) Promote(ctx context.Context, caller access.Caller, ref, name string, number int) error {
	return c.withEnvironment(ctx, caller, ref, name, func(w writer, e Entry, env Environment) error {
		candidate, err := w.workflowAtVersion(ctx, e, number)
		if err != nil {
			return err
		}
		if err := candidate.CheckRunnable(); err != nil {
			return err
		}
		if err := w.checkGatePassed(ctx, candidate, env); err != nil {
			return err
		}
		if name == Prod {
			if err := w.switchLiveVersion(ctx, e, number); err != nil {
				return err
			}
		}
		if err := w.pointEnvironment(ctx, e, name, number); err != nil {
			return err
		}
		return w.auditResource(ctx, e, "promote", "Version %d to %s", number, name)
	})
}

// ClearEnvironment points an environment at no version. For prod, the latest version then becomes live, and so does
// each later save. seen is the latest version as the caller last saw it, or 0 if any will do.
func (c *Catalog) ClearEnvironment(ctx context.Context, caller access.Caller, ref, name string, seen int) error {
	return c.withEnvironment(ctx, caller, ref, name, func(w writer, e Entry, env Environment) error {
		if env.Version == 0 {
			return nil
		}
		if name == Prod {
			if err := w.switchToLatest(ctx, e, env, seen); err != nil {
				return err
			}
		}
		params := db.ClearEnvironmentParams{TenantID: w.tenant.ID, WorkflowID: e.ID, Name: name}
		if err := w.queries.ClearEnvironment(ctx, params); err != nil {
			return fmt.Errorf("clear %s: %w", name, err)
		}
		return w.auditResource(ctx, e, "promote", "No version in %s", name)
	})
}

func (w writer) switchToLatest(ctx context.Context, e Entry, prod Environment, seen int) error {
	if prod.Gate != "" {
		return problem.New(problem.Conflict, "prod has the gate %q, and running the latest would let every save past it. "+
			"Promote the latest version, or have an admin remove the gate first.", prod.Gate)
	}
	if seen != 0 && seen != e.Latest.Version {
		return problem.New(problem.Conflict, "Nothing was changed, because version %d was saved after you opened this page. "+
			"Look at it, and try again.", e.Latest.Version)
	}
	number, err := w.lastRunnableBefore(ctx, e, e.Latest.Version+1)
	if err != nil {
		return err
	}
	return w.switchLiveVersion(ctx, e, number)
}

// switchLiveVersion makes a saved version of a workflow the live one.
func (w writer) switchLiveVersion(ctx context.Context, e Entry, number int) error {
	if number == e.Version {
		return nil
	}
	past, err := w.pastVersion(ctx, e, number)
	if err != nil {
		return err
	}
	if err := w.checkSwitchReviewed(ctx, e, past.Revision); err != nil {
		return err
	}
	_, err = w.setLiveWorkflow(ctx, e, past.ref)
	return err
}

func (w writer) pointEnvironment(ctx context.Context, e Entry, name string, number int) error {
	params := db.PromoteParams{TenantID: w.tenant.ID, WorkflowID: e.ID, Name: name, Version: number, PromotedBy: w.caller.Name}
	if err := w.queries.Promote(ctx, params); err != nil {
		return fmt.Errorf("point %s at version %d: %w", name, number, err)
	}
	return nil
}

// withEnvironment calls fn with a workflow and one of its environments, under the tenant's lock.
func (c *Catalog) withEnvironment(
	ctx context.Context, caller access.Caller, ref, name string, fn func(writer, Entry, Environment) error,
) error {
	return c.withTenantLock(ctx, caller, func(w writer) error {
		e, err := w.get(ctx, resource.KindWorkflow, ref)
		if err != nil {
			return err
		}
		env, err := w.environment(ctx, e, name)
		if err != nil {
			return err
		}
		return fn(w, e, env)
	})
}

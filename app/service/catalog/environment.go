package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/db"
)

// Prod is the environment whose version runs. While it has none, the latest does.
const Prod = "prod"

// EnvironmentNames lists them in the order in which a version goes through them.
var EnvironmentNames = []string{"dev", "staging", Prod}

// Environment points at a version of a workflow, or with 0 at none. Gate names the evaluation that guards it, if one does.
type Environment struct {
	Name       string
	Version    int
	PromotedBy string
	PromotedAt *time.Time
	Gate       string
}

// Environments lists a workflow's three.
func (c *Catalog) Environments(ctx context.Context, w Workflow) (all []Environment, err error) {
	for i := 0; i < len(EnvironmentNames) && err == nil; i++ {
		all = append(all, Environment{})
		all[i], err = environment(ctx, c.queries, w.Tenant, w.Entry, EnvironmentNames[i])
	}
	return all, err
}

func environment(ctx context.Context, q *db.Queries, tenant access.Tenant, e Entry, name string) (Environment, error) {
	if !slices.Contains(EnvironmentNames, name) {
		return Environment{}, problem.New(problem.Invalid, "There is no environment %.40q%s", name, problem.Suggest(name, EnvironmentNames))
	}
	rows, err := q.ListEnvironments(ctx, db.ListEnvironmentsParams{TenantID: tenant.ID, WorkflowID: e.ID})
	for _, row := range rows {
		if row.Name == name {
			return Environment(row), nil
		}
	}
	return Environment{Name: name}, err
}

// InEnvironment is Workflow, at the version of an environment unless that is "". It takes an editor to run one that triggers don't.
func (c *Catalog) InEnvironment(ctx context.Context, caller access.Caller, ref, name string) (Workflow, error) {
	w, err := c.Workflow(ctx, caller.Tenant, ref)
	if err != nil || name == "" {
		return w, err
	}
	env, err := environment(ctx, c.queries, w.Tenant, w.Entry, name)
	switch {
	case err != nil || name == Prod && env.Version == w.Version:
		return w, err
	case env.Version == 0:
		return w, problem.New(problem.Conflict, "%q has no version in %s. Promote one first.", w.Name, name)
	}
	w, err = c.AtVersion(ctx, w, env.Version)
	w.Environment = name
	return w, cmp.Or(err, caller.Require(access.Write))
}

// Promote points an environment at a version, if its gate admits that. The version in prod is the one that runs.
func (c *Catalog) Promote(ctx context.Context, caller access.Caller, ref, name string, number int) error {
	return c.withEnvironment(ctx, caller, ref, name, func(s saver, e Entry, env Environment) error {
		w, err := c.atVersion(ctx, s.queries, caller.Tenant, e, number)
		if err != nil {
			return err
		}
		if err := w.Runnable(); err != nil {
			return err
		}
		if err := s.admit(ctx, w, env); err != nil {
			return err
		}
		if name == Prod {
			if err := s.switchTo(ctx, e, number); err != nil {
				return err
			}
		}
		if err := s.point(ctx, e, name, number); err != nil {
			return fmt.Errorf("promote version %d: %w", number, err)
		}
		return s.record(ctx, e, "promote", "Version %d to %s", number, name)
	})
}

// ClearEnvironment has an environment point at no version. For prod, the latest version then runs, and each later save.
// seen is the latest version as the caller last saw it, or 0 if any will do.
func (c *Catalog) ClearEnvironment(ctx context.Context, caller access.Caller, ref, name string, seen int) error {
	return c.withEnvironment(ctx, caller, ref, name, func(s saver, e Entry, env Environment) error {
		if env.Version == 0 {
			return nil
		}
		if name == Prod {
			if err := s.runLatest(ctx, e, env, seen); err != nil {
				return err
			}
		}
		if err := s.queries.ClearEnvironment(ctx, db.ClearEnvironmentParams{TenantID: caller.Tenant.ID, WorkflowID: e.ID, Name: name}); err != nil {
			return fmt.Errorf("clear %s: %w", name, err)
		}
		return s.record(ctx, e, "promote", "No version in %s", name)
	})
}

func (s saver) runLatest(ctx context.Context, e Entry, prod Environment, seen int) error {
	if prod.Gate != "" {
		return problem.New(problem.Conflict, "prod has the gate %q, and running the latest would let every save past it. "+
			"Promote the latest version, or have an admin remove the gate first.", prod.Gate)
	}
	if seen != 0 && seen != e.Latest.Version {
		return problem.New(problem.Conflict, "Nothing was changed, because version %d was saved after you opened this page. "+
			"Look at it, and try again.", e.Latest.Version)
	}
	number, err := s.queries.LatestCleared(ctx, db.LatestClearedParams{TenantID: s.caller.Tenant.ID, ResourceID: e.ID, Before: e.Latest.Version + 1})
	if err != nil {
		return fmt.Errorf("find the latest version: %w", err)
	}
	return s.switchTo(ctx, e, number)
}

// switchTo makes a saved version of a workflow the one that runs.
func (s saver) switchTo(ctx context.Context, e Entry, number int) error {
	if number == e.Version {
		return nil
	}
	past, err := s.past(ctx, s.queries, s.caller.Tenant, e, number)
	if err != nil {
		return err
	}
	if err := s.checkSwitchReviewed(ctx, e, past.Revision); err != nil {
		return err
	}
	_, err = s.goLive(ctx, e, past.edition)
	return err
}

func (s saver) point(ctx context.Context, e Entry, name string, number int) error {
	return s.queries.Promote(ctx, db.PromoteParams{TenantID: s.caller.Tenant.ID, WorkflowID: e.ID, Name: name, Version: number, PromotedBy: s.caller.Name})
}

func (c *Catalog) withEnvironment(ctx context.Context, caller access.Caller, ref, name string, do func(saver, Entry, Environment) error) error {
	return c.inTurn(ctx, caller, func(s saver) error {
		e, err := get(ctx, s.queries, caller.Tenant, resource.KindWorkflow, ref)
		env, envErr := environment(ctx, s.queries, caller.Tenant, e, name)
		if err = cmp.Or(err, envErr); err != nil {
			return err
		}
		return do(s, e, env)
	})
}

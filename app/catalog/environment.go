package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/db"
)

// Prod is the environment whose version triggers run, once it has a gate.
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

// Promote points an environment at a version, if its gate admits that.
func (c *Catalog) Promote(ctx context.Context, caller access.Caller, ref, name string, number int) error {
	return c.withEnvironment(ctx, caller, ref, name, func(s saver, e Entry, env Environment) error {
		w, err := c.atVersion(ctx, s.queries, caller.Tenant, e, number)
		if err == nil {
			err = cmp.Or(w.Runnable(), s.admit(ctx, w, env))
		}
		if err == nil && name == Prod && env.Gate != "" {
			_, err = s.goLive(ctx, e, w.Edition)
		}
		if err != nil {
			return err
		}
		return cmp.Or(s.point(ctx, e, name, number), s.record(ctx, e, "promote", "Version %d to %s", number, name))
	})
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

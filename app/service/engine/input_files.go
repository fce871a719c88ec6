package engine

import (
	"context"
	"fmt"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// checkInputFiles refuses the inputs of a run if a file among them is not one of the tenant's. An evaluation's case is
// let through: it may have been saved on another server, and the steps that would read its files may be mocked.
func (e *Engine) checkInputFiles(
	ctx context.Context, tenant access.Tenant, def *workflow.Definition, meta run.Meta, inputs *value.Object,
) error {
	if meta.Case() != nil {
		return nil
	}
	var problems problem.List
	if _, err := e.withoutUnknownFiles(ctx, tenant, def.Inputs, inputs, "inputs", &problems); err != nil {
		return err
	}
	return problems.Err("No run was started, because its inputs are not valid.")
}

// checkDecisionFiles returns the values of a decision. A file that is not one of the tenant's holds up an approval,
// and is dropped from a refusal.
func (e *Engine) checkDecisionFiles(
	ctx context.Context, tenant access.Tenant, fields workflow.Inputs, decision Decision,
) (*value.Object, error) {
	var problems problem.List
	values, err := e.withoutUnknownFiles(ctx, tenant, fields, decision.Values, "values", &problems)
	if err != nil || !decision.Approved {
		return values, err
	}
	return values, problems.Err("The decision was not taken, and the approval is still open. Correct these values.")
}

// withoutUnknownFiles leaves out each given file that the store doesn't have, and reports it at a path below root.
func (e *Engine) withoutUnknownFiles(
	ctx context.Context, tenant access.Tenant, declared workflow.Inputs, given *value.Object, root string, problems *problem.List,
) (*value.Object, error) {
	for _, in := range declared.Files() {
		claimed, isFile := workflow.AsFile(given.Get(in.Name))
		if !isFile {
			continue
		}
		err := e.config.Files.Of(tenant.ID).Check(ctx, claimed)
		if problem.Is(err, problem.Invalid) {
			problems.Errorf(problem.Path{root, in.Name}, "can't be used, because %v", err)
			given = given.Without(in.Name)
		} else if err != nil {
			return nil, fmt.Errorf("check the file of %q: %w", in.Name, err)
		}
	}
	return given, nil
}

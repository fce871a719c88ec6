package catalog

import (
	"context"
	_ "embed"

	"millrace/app/core/access"
	"millrace/app/core/format"
	"millrace/app/core/problem"
)

//go:embed example.yaml
var example []byte

const exampleName = "expense-claim"

// Example returns the workflow that a new install offers, and saves it first if it isn't there.
func (c *Catalog) Example(ctx context.Context, caller access.Caller) (Workflow, error) {
	w, err := c.Workflow(ctx, caller.Tenant, exampleName)
	if !problem.Is(err, problem.NotFound) {
		return w, err
	}
	if _, err := c.Apply(ctx, caller, []format.File{{Data: example}}); err != nil {
		return Workflow{}, err
	}
	return c.Workflow(ctx, caller.Tenant, exampleName)
}

package trigger

import (
	"context"
	"sync"

	"millrace/app/adapter/panics"
	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// workflowLookup asks for the workflow that a delivery is addressed to.
type workflowLookup struct {
	address workflowAddress
	found   catalog.Workflow
	err     error
}

type workflowAddress struct {
	tenant access.Tenant
	name   string
}

// findWorkflow lets deliveries that arrive together share one query. That begins after they have all arrived,
// so unlike a cache it never misses a change, such as a new secret.
func (t *Triggers) findWorkflow(ctx context.Context, r Request) (catalog.Workflow, error) {
	lookup := &workflowLookup{address: workflowAddress{tenant: r.Tenant, name: r.Workflow}}
	if err := t.lookups.Submit(ctx, lookup, 0); err != nil {
		return catalog.Workflow{}, err
	}
	return lookup.found, lookup.err
}

func (t *Triggers) lookUpWorkflows(ctx context.Context, lookups []*workflowLookup) error {
	byAddress := map[workflowAddress][]*workflowLookup{}
	for _, lookup := range lookups {
		byAddress[lookup.address] = append(byAddress[lookup.address], lookup)
	}
	var queries sync.WaitGroup
	for address, same := range byAddress {
		queries.Go(func() {
			var found catalog.Workflow
			err := panics.Catch("find a webhook's workflow", func() (err error) {
				found, err = t.catalog.Workflow(ctx, address.tenant, address.name)
				return err
			})
			for _, lookup := range same {
				lookup.found = found
				lookup.err = err
			}
		})
	}
	queries.Wait()
	return nil
}

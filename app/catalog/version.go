package catalog

import (
	"context"
	"fmt"
	"sync"

	"millrace/app/access"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

// The cache holds this many bytes of specs. Compiled, they take some ten times as much.
const cacheBytes = 8 << 20

// Version is a resource's spec at one point in its history.
type Version struct {
	Name   string
	Number int
	Spec   *value.Object
	// Workflow is set for a workflow.
	Workflow *workflow.Definition
	// Broken is set if the workflow no longer passes validation. It can then be shown, but not run.
	Broken error

	tenantID int64
	size     int
}

// Version returns a version by its id.
func (c *Catalog) Version(ctx context.Context, tenantID, id int64) (*Version, error) {
	return c.versions.load(ctx, c.queries, tenantID, id)
}

// VersionIn is Version for a caller that is inside a transaction, and must not wait for a second connection.
func (c *Catalog) VersionIn(ctx context.Context, q *db.Queries, tenantID, id int64) (*Version, error) {
	return c.versions.load(ctx, q, tenantID, id)
}

// Workflow finds a workflow by its id or name, with its current definition.
func (c *Catalog) Workflow(ctx context.Context, tenant access.Tenant, ref string) (Workflow, error) {
	entry, err := c.Get(ctx, tenant, resource.KindWorkflow, ref)
	if err != nil {
		return Workflow{}, err
	}
	return c.withDefinition(ctx, tenant, entry)
}

func (c *Catalog) withDefinition(ctx context.Context, tenant access.Tenant, entry Entry) (Workflow, error) {
	version, err := c.Version(ctx, tenant.ID, entry.VersionID)
	if err != nil {
		return Workflow{}, err
	}
	return Workflow{Entry: entry, Tenant: tenant, Definition: version.Workflow, Broken: version.Broken}, nil
}

// Workflow is a workflow that can be started.
type Workflow struct {
	Entry
	Tenant     access.Tenant
	Definition *workflow.Definition
	Broken     error
}

// Runnable refuses a workflow that can be kept and shown, but not run.
func (w Workflow) Runnable() error {
	if w.Archived {
		return archived(w.Name)
	}
	if w.Broken == nil && w.Definition.Unsupported != "" {
		return Unsupported(w.Name, w.Definition)
	}
	return w.Broken
}

// Unsupported is the refusal for a workflow that uses something which can't be run.
func Unsupported(name string, def *workflow.Definition) error {
	return problem.New(problem.Invalid, "The workflow %q is valid, but this version of Millrace can't run it: %s. Take that out to run the rest.", name, def.Unsupported)
}

// versionCache needs no invalidation, because versions never change.
type versionCache struct {
	mu    sync.RWMutex
	byID  map[int64]*Version
	bytes int
}

func (c *versionCache) load(ctx context.Context, q *db.Queries, tenantID, id int64) (*Version, error) {
	c.mu.RLock()
	version := c.byID[id]
	c.mu.RUnlock()
	if version != nil && version.tenantID == tenantID {
		return version, nil
	}
	row, err := q.GetVersion(ctx, db.GetVersionParams{TenantID: tenantID, ID: id})
	version = &Version{Name: row.Name, Number: row.Number, tenantID: tenantID, size: len(row.Spec)}
	if err == nil {
		version.Spec, err = value.JSON(row.Spec).Object()
	}
	if err == nil && row.Kind == resource.KindWorkflow {
		version.Workflow, version.Broken = workflow.Load(version.Spec)
	}
	if err != nil {
		return nil, fmt.Errorf("load version %d: %w", id, err)
	}
	c.add(id, version)
	return version, nil
}

func (c *versionCache) add(id int64, version *Version) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID = map[int64]*Version{}
	}
	if c.byID[id] == nil {
		c.bytes += version.size
	}
	// A map's order is random, which evicts about as well as anything cleverer.
	for other, evicted := range c.byID {
		if c.bytes <= cacheBytes {
			break
		}
		if other != id {
			delete(c.byID, other)
			c.bytes -= evicted.size
		}
	}
	c.byID[id] = version
}

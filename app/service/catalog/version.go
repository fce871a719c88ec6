package catalog

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// The cache holds this many bytes of specs. Compiled, they take some ten times as much.
const cacheBytes = 8 << 20

// Version is a resource's spec at one point in its history.
type Version struct {
	Name   string
	Number int
	Spec   *value.Object
	// Workflow is set for a workflow, and Evaluation for an evaluation.
	Workflow   *workflow.Definition
	Evaluation *resource.Evaluation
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
	return c.WorkflowIn(ctx, c.queries, tenant, ref)
}

// WorkflowIn is Workflow inside a transaction.
func (c *Catalog) WorkflowIn(ctx context.Context, q *db.Queries, tenant access.Tenant, ref string) (Workflow, error) {
	entry, err := get(ctx, q, tenant, resource.KindWorkflow, ref)
	if err != nil {
		return Workflow{}, err
	}
	return c.withDefinition(ctx, q, tenant, entry)
}

// Offered lists the workflows that are tools for MCP clients.
func (c *Catalog) Offered(ctx context.Context, tenant access.Tenant) (offered []Workflow, _ error) {
	ids, err := c.queries.OfferedWorkflows(ctx, tenant.ID)
	for i := 0; i < len(ids) && err == nil; i++ {
		var w Workflow
		if w, err = c.Workflow(ctx, tenant, ids[i].String()); err == nil && w.Definition.Triggers.MCP && w.Runnable() == nil {
			offered = append(offered, w)
		}
	}
	return offered, err
}

// AtVersion is a workflow at one of its versions, which must be one that may run.
func (c *Catalog) AtVersion(ctx context.Context, w Workflow, number int) (Workflow, error) {
	return c.atVersion(ctx, c.queries, w.Tenant, w.Entry, number)
}

func (c *Catalog) atVersion(ctx context.Context, q *db.Queries, tenant access.Tenant, e Entry, number int) (Workflow, error) {
	past, err := c.past(ctx, q, tenant, e, number)
	if err == nil && !past.Review.Clears() {
		err = problem.New(problem.Conflict, "Version %d of %q runs nowhere until an admin has approved it. Choose another, or ask for its review.", number, e.Name)
	}
	if e.VersionRef = past.edition; err != nil {
		return Workflow{}, err
	}
	return c.withDefinition(ctx, q, tenant, e)
}

// WorkflowAt is as much of a workflow as it takes to start a run of one version.
func (c *Catalog) WorkflowAt(ctx context.Context, tenant access.Tenant, id uuid.UUID, versionID int64) (Workflow, error) {
	return c.withDefinition(ctx, c.queries, tenant, Entry{ID: id, VersionRef: VersionRef{VersionID: versionID}})
}

func (c *Catalog) withDefinition(ctx context.Context, q *db.Queries, tenant access.Tenant, entry Entry) (Workflow, error) {
	version, err := c.versions.load(ctx, q, tenant.ID, entry.VersionID)
	if err != nil {
		return Workflow{}, err
	}
	entry.Name = version.Name
	return Workflow{Entry: entry, Tenant: tenant, Definition: version.Workflow, Broken: version.Broken}, nil
}

// Workflow is a workflow that can be started.
type Workflow struct {
	Entry
	Tenant     access.Tenant
	Definition *workflow.Definition
	Broken     error
	// Environment is set if the version is that one's, and not the one that triggers run.
	Environment string
}

// Runnable refuses a workflow that can be kept and shown, but not run.
func (w Workflow) Runnable() error {
	if w.Archived {
		return archived(w.Name)
	}
	return cmp.Or(w.Unreviewed(), w.Broken)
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
	} else if row.Kind == resource.KindEvaluation {
		version.Evaluation = resource.NewEvaluation(version.Spec)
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

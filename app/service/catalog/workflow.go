package catalog

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Workflow is a saved workflow, with the definition of the version that its Entry names.
type Workflow struct {
	Entry
	Tenant     access.Tenant
	Definition *workflow.Definition
	// Broken is set if the version no longer passes validation.
	Broken error
	// Environment is set if the version is that environment's, and not the one that triggers run.
	Environment string
}

// CheckRunnable returns an error if the workflow is archived, has not passed its review, or is no longer valid.
func (w Workflow) CheckRunnable() error {
	if w.Archived {
		return archivedError(w.Name)
	}
	if err := w.CheckReviewed(); err != nil {
		return err
	}
	return w.Broken
}

func archivedError(name string) error {
	return problem.New(problem.Conflict, "The workflow %q is archived. Restore it to use it again.", name)
}

// Workflow finds a workflow by its id, name or alias, at its live version.
func (c *Catalog) Workflow(ctx context.Context, tenant access.Tenant, ref string) (Workflow, error) {
	return c.reader(tenant).workflow(ctx, ref)
}

// WorkflowIn is Workflow for a caller that is inside a transaction.
func (c *Catalog) WorkflowIn(ctx context.Context, q *db.Queries, tenant access.Tenant, ref string) (Workflow, error) {
	return reader{catalog: c, queries: q, tenant: tenant}.workflow(ctx, ref)
}

func (r reader) workflow(ctx context.Context, ref string) (Workflow, error) {
	entry, err := r.get(ctx, resource.KindWorkflow, ref)
	if err != nil {
		return Workflow{}, err
	}
	return r.withDefinition(ctx, entry)
}

// AtVersion returns a workflow at the version with the given number. It refuses one that has not passed its review.
func (c *Catalog) AtVersion(ctx context.Context, w Workflow, number int) (Workflow, error) {
	return c.reader(w.Tenant).workflowAtVersion(ctx, w.Entry, number)
}

func (r reader) workflowAtVersion(ctx context.Context, e Entry, number int) (Workflow, error) {
	past, err := r.pastVersion(ctx, e, number)
	if err != nil {
		return Workflow{}, err
	}
	if !past.Review.AllowsRunning() {
		return Workflow{}, problem.New(problem.Conflict, "Version %d of %q runs nowhere until an admin has approved it. "+
			"Choose another, or ask for its review.", number, e.Name)
	}
	e.VersionRef = past.ref
	return r.withDefinition(ctx, e)
}

// WorkflowAt returns as much of a workflow as it takes to start a run of one version.
// It makes no query if that version is cached.
func (c *Catalog) WorkflowAt(ctx context.Context, tenant access.Tenant, id uuid.UUID, versionID int64) (Workflow, error) {
	return c.reader(tenant).withDefinition(ctx, Entry{ID: id, VersionRef: VersionRef{VersionID: versionID}})
}

func (r reader) withDefinition(ctx context.Context, entry Entry) (Workflow, error) {
	version, err := r.version(ctx, entry.VersionID)
	if err != nil {
		return Workflow{}, err
	}
	entry.Name = version.Name
	return Workflow{Entry: entry, Tenant: r.tenant, Definition: version.Workflow, Broken: version.Broken}, nil
}

// MCPWorkflows lists the workflows that MCP clients can call as tools.
func (c *Catalog) MCPWorkflows(ctx context.Context, tenant access.Tenant) ([]Workflow, error) {
	ids, err := c.queries.OfferedWorkflows(ctx, tenant.ID)
	if err != nil {
		return nil, fmt.Errorf("list the workflows for MCP clients: %w", err)
	}
	var tools []Workflow
	for _, id := range ids {
		w, err := c.Workflow(ctx, tenant, id.String())
		if err != nil {
			return nil, err
		}
		if w.Definition.Triggers.MCP() && w.CheckRunnable() == nil {
			tools = append(tools, w)
		}
	}
	return tools, nil
}

// Duplicate saves a copy of a workflow under a name of its own. The copy is not enabled.
func (c *Catalog) Duplicate(ctx context.Context, caller access.Caller, w Workflow) (Entry, error) {
	duplicate, err := c.Latest(ctx, caller.Tenant, w.Entry)
	if err != nil {
		return Entry{}, err
	}
	duplicate.Name = nameStem(duplicate.Name) + "-copy"
	duplicate.Alias = ""
	if duplicate.Title != "" {
		duplicate.Title += " (copy)"
	}
	entries, err := c.saveAll(ctx, caller, []*resource.Resource{duplicate}, writer.createUnderFreeName)
	if err != nil {
		return Entry{}, err
	}
	return entries[0], nil
}

// SetEnabled turns a workflow's triggers on or off.
func (c *Catalog) SetEnabled(ctx context.Context, caller access.Caller, ref string, enabled bool) (Entry, error) {
	verb := "disable"
	if enabled {
		verb = "enable"
	}
	return c.changeState(ctx, caller, ref, verb, func(_ writer, e *Entry) error {
		if enabled && e.Archived {
			return archivedError(e.Name)
		}
		e.Enabled = enabled
		return nil
	})
}

// SetArchived archives a workflow that nothing calls, or restores one. A restored workflow stays disabled.
// Runs that have started go on.
func (c *Catalog) SetArchived(ctx context.Context, caller access.Caller, ref string, archived bool) (Entry, error) {
	if !archived {
		return c.changeState(ctx, caller, ref, "restore", func(_ writer, e *Entry) error {
			e.Archived = false
			return nil
		})
	}
	return c.changeState(ctx, caller, ref, "archive", func(w writer, e *Entry) error {
		e.Archived = true
		e.Enabled = false
		return w.checkUnused(ctx, *e, "archived")
	})
}

// changeState lets change set a workflow's Enabled and Archived. If either differs, it is saved and audited as verb.
func (c *Catalog) changeState(
	ctx context.Context, caller access.Caller, ref, verb string, change func(writer, *Entry) error,
) (Entry, error) {
	var e Entry
	err := c.withTenantLock(ctx, caller, func(w writer) error {
		old, err := w.get(ctx, resource.KindWorkflow, ref)
		if err != nil {
			return err
		}
		e = old
		if err := change(w, &e); err != nil {
			return err
		}
		if e.Enabled == old.Enabled && e.Archived == old.Archived {
			return nil
		}
		params := db.SetStateParams{TenantID: w.tenant.ID, ID: e.ID, Enabled: e.Enabled, Archived: e.Archived}
		if err := w.queries.SetState(ctx, params); err != nil {
			return fmt.Errorf("%s the workflow: %w", verb, err)
		}
		if err := w.notifyChange(ctx, e); err != nil {
			return err
		}
		return w.auditResource(ctx, e, verb, "")
	})
	return e, err
}

// publishWorkflow is publish for a workflow. If prod points at a version, that version goes on running.
func (w writer) publishWorkflow(ctx context.Context, e Entry) (Entry, error) {
	if err := w.renameInOwnEvaluations(ctx, e); err != nil {
		return Entry{}, err
	}
	prod, err := w.environment(ctx, e, Prod)
	if err != nil {
		return Entry{}, err
	}
	if prod.Version > 0 {
		return e, nil
	}
	return w.setLiveWorkflow(ctx, e, e.Latest)
}

// setLiveWorkflow is the only way in which a version of a workflow becomes the one that runs.
func (w writer) setLiveWorkflow(ctx context.Context, e Entry, next VersionRef) (Entry, error) {
	if !e.NoLiveVersion {
		if err := w.renameInCallersEvaluations(ctx, e, next); err != nil {
			return Entry{}, err
		}
	}
	e, err := w.setLive(ctx, e, next)
	if err != nil {
		return Entry{}, err
	}
	if err := w.notifyChange(ctx, e); err != nil {
		return Entry{}, err
	}
	return e, nil
}

// notifyChange calls Catalog.OnChange for a workflow.
func (w writer) notifyChange(ctx context.Context, e Entry) error {
	if w.catalog.OnChange == nil {
		return nil
	}
	changed, err := w.withDefinition(ctx, e)
	if err != nil {
		return err
	}
	return w.catalog.OnChange(ctx, w.tx, changed)
}

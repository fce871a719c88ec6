package history

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

// CanRetry reports whether the engine would retry the run.
func (s Summary) CanRetry() bool {
	return (s.Status == run.Failed || s.Status == run.Cancelled) && s.ParentID() == uuid.Nil && s.Test == nil
}

// RetriedAs returns the id of a run's retry, or uuid.Nil if it has none.
func (h *History) RetriedAs(ctx context.Context, tenant access.Tenant, r Summary) (uuid.UUID, error) {
	params := db.RunByStartKeyParams{TenantID: tenant.ID, WorkflowID: r.WorkflowID, StartKey: run.RetryStartKey(r.ID)}
	id, err := h.queries.RunByStartKey(ctx, params)
	if db.IsNoRows(err) {
		return uuid.Nil, nil
	}
	if err != nil {
		return uuid.Nil, fmt.Errorf("look for the retry of run %s: %w", r.ID, err)
	}
	return id, nil
}

// PlanRestart says which completed steps a retry of the run under def has to do again.
//
// A workspace goes when its run ends. So a retry that has more to do in one fills a new one: it repeats the steps that
// used the old one, and all that follow them. Where that need isn't foreseen, the step fails, and the next retry knows.
func (h *History) PlanRestart(ctx context.Context, tenant access.Tenant, r *Run, def *workflow.Definition) (run.Restart, error) {
	if r.SharedWorkspace != nil || !r.HasWorkspace() { // A shared workspace is its owner's to deal with.
		return run.Restart{Stale: r.Restart.Stale}, nil
	}
	w, err := h.Workspace(ctx, tenant, r, false)
	if err != nil {
		return run.Restart{}, err
	}
	whole, err := h.Run(ctx, tenant, r.ID, Detail{Progress: true})
	if err != nil {
		return run.Restart{}, err
	}
	usedBy := slices.Concat(whole.Restart.Kept, w.usedBy)
	for s := range def.In(whole.remainingSteps(def)) {
		if slices.Contains(usedBy, s.ID) || s.UsesWorkspace() || h.WorksInWorkspace(ctx, s, h.catalog.Lookup(tenant)) {
			return whole.restartFrom(usedBy, def), nil
		}
	}
	return run.Restart{Stale: whole.Restart.Stale, Kept: usedBy}, nil
}

// WorksInWorkspace reports whether a step's own work needs the workspace. For an agent, that depends on its tools.
func (h *History) WorksInWorkspace(ctx context.Context, s *workflow.Step, lookup resource.Lookup) bool {
	return s.Type.UsesWorkspace || s.Type.UsesModel && step.Selector(s).UsesWorkspace(ctx, lookup, h.models)
}

// restartFrom marks the given steps, and all after them, to be done again.
func (r *Run) restartFrom(stepIDs []string, def *workflow.Definition) run.Restart {
	retryNumber := len(r.Earlier) + 1
	restart := run.Restart{Stale: map[string]int{}}
	maps.Copy(restart.Stale, r.Restart.Stale)
	for s := range def.In(withDownstream(def, func(s *workflow.Step) bool { return slices.Contains(stepIDs, s.ID) })) {
		restart.Stale[s.ID] = retryNumber
	}

	var repeated []Visit
	for _, v := range r.Visits {
		if restart.Stale[v.Step] == retryNumber && v.Status != run.Skipped {
			repeated = append(repeated, v)
		}
	}
	if len(repeated) == 0 {
		return restart
	}
	// A lone clone or command that failed would be done again in any retry, so there is nothing to tell.
	first := def.Step(repeated[0].Step)
	isOrdinaryRetry := len(repeated) == 1 && repeated[0].Status != run.Completed && first.Type.UsesWorkspace && !first.Repeats()
	if !isOrdinaryRetry {
		restart.From = first.ID
	}
	return restart
}

// remainingSteps returns those that a retry may yet run: the ones that the run was on its way to, and all after them.
func (r *Run) remainingSteps(def *workflow.Definition) workflow.StepSet {
	reached := map[string]bool{}
	for _, link := range r.Definition.Links() {
		if r.opened(link) {
			reached[link.To] = true
		}
	}
	done := map[string]bool{}
	for _, v := range r.Visits {
		handled := v.Status == run.Failed && r.Definition.Step(v.Step).Handles(v.Cause.Forgivable())
		done[v.Step] = v.Status == run.Completed || handled || v.Cause == run.CauseFalseIf
		if v.Status != run.Skipped {
			reached[v.Step] = true
		}
	}
	return withDownstream(def, func(s *workflow.Step) bool {
		isNew := r.Definition.Step(s.ID) == nil
		return isNew || reached[s.ID] && !done[s.ID]
	})
}

// withDownstream returns the steps that match, and all that come after them.
func withDownstream(def *workflow.Definition, matches func(*workflow.Step) bool) workflow.StepSet {
	set := def.NewSet()
	for _, s := range def.Steps {
		if !matches(s) {
			continue
		}
		set.Add(s)
		for later := range def.In(s.Downstream()) {
			set.Add(later)
		}
	}
	return set
}

// restartsFrom works out RunView.RestartsFrom.
func (h *History) restartsFrom(ctx context.Context, tenant access.Tenant, r *Run) (string, error) {
	if !r.CanRetry() {
		return "", nil
	}
	from, err := h.ownRestartFrom(ctx, tenant, r)
	if err != nil || from != "" {
		return from, err
	}
	params := db.UnfinishedChildrenWithWorkspacesParams{TenantID: tenant.ID, RootID: r.ID}
	children, err := h.queries.UnfinishedChildrenWithWorkspaces(ctx, params)
	if err != nil {
		return "", fmt.Errorf("list the run's children: %w", err)
	}
	for _, id := range children {
		child, err := h.Run(ctx, tenant, id, Brief)
		if err != nil {
			return "", err
		}
		from, err := h.ownRestartFrom(ctx, tenant, child)
		if err != nil {
			return "", err
		}
		if from != "" {
			return child.Workflow + "/" + from, nil
		}
	}
	return "", nil
}

func (h *History) ownRestartFrom(ctx context.Context, tenant access.Tenant, r *Run) (string, error) {
	if !r.HasWorkspace() {
		return "", nil
	}
	restart, err := h.PlanRestart(ctx, tenant, r, h.definitionForRetry(ctx, tenant, r))
	return restart.From, err
}

// definitionForRetry falls back to the run's own if the workflow can't be run any more. The retry itself then says why.
func (h *History) definitionForRetry(ctx context.Context, tenant access.Tenant, r *Run) *workflow.Definition {
	w, err := h.catalog.Workflow(ctx, tenant, r.WorkflowID.String())
	if err != nil || w.Broken != nil {
		return r.Definition
	}
	if def := w.Definition.Inline(r.Inline); def != nil {
		return def
	}
	return r.Definition
}

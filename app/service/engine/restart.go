package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

// A workspace goes when its run ends. A retry that has more to do in one fills a new one: the steps that used
// the old are done again, with all that follows them. Where that isn't foreseen, the step fails, and the next retry knows.

// RestartsFrom is the first step that a retry of the run would do again for that reason; "" if there is none.
// One of a child run that has a workspace of its own is given as workflow/step.
func (e *Engine) RestartsFrom(ctx context.Context, tenant access.Tenant, r *Run) (string, error) {
	if !r.CanRetry() {
		return "", nil
	}
	if from, err := e.ownRestartFrom(ctx, tenant, r); from != "" || err != nil {
		return from, err
	}
	children, err := e.reads.UnfinishedChildrenWithWorkspaces(ctx, db.UnfinishedChildrenWithWorkspacesParams{TenantID: tenant.ID, RootID: r.ID})
	for i := 0; i < len(children) && err == nil; i++ {
		child, err := e.Run(ctx, tenant, children[i], Detail{Visits: 1})
		if err != nil {
			return "", err
		}
		if from, err := e.ownRestartFrom(ctx, tenant, child); from != "" || err != nil {
			return child.Workflow + "/" + from, err
		}
	}
	return "", err
}

func (e *Engine) ownRestartFrom(ctx context.Context, tenant access.Tenant, r *Run) (string, error) {
	if !r.HasWorkspace() {
		return "", nil
	}
	def := r.Definition // If the workflow can't be run any more, the retry itself says so.
	if w, err := e.Catalog.Workflow(ctx, tenant, r.workflowID.String()); err == nil && w.Broken == nil {
		def = cmp.Or(w.Definition.Inline(r.Inline), def)
	}
	restart, err := e.restart(ctx, tenant, r, def)
	return restart.From, err
}

func (e *Engine) restart(ctx context.Context, tenant access.Tenant, r *Run, def *workflow.Definition) (run.Restart, error) {
	if r.Site != nil || !r.HasWorkspace() { // A shared workspace is its owner's to deal with.
		return run.Restart{Stale: r.Restart.Stale}, nil
	}
	w, err := e.Workspace(ctx, tenant, r, false)
	if err == nil {
		r, err = e.Run(ctx, tenant, r.ID, Detail{Course: true})
	}
	if err != nil {
		return run.Restart{}, err
	}
	used, needed := slices.Concat(r.Restart.Kept, w.steps), false
	for s := range def.In(r.remaining(def)) {
		needed = needed || slices.Contains(used, s.ID) || s.UsesWorkspace() || e.usesWorkspace(ctx, s, tenant.ID, time.Time{}, nil)
	}
	if !needed {
		return run.Restart{Stale: r.Restart.Stale, Kept: used}, nil
	}
	restart := run.Restart{Stale: map[string]int{}}
	maps.Copy(restart.Stale, r.Restart.Stale)
	for s := range def.In(onwardFrom(def, func(s *workflow.Step) bool { return slices.Contains(used, s.ID) })) {
		restart.Stale[s.ID] = len(r.Earlier) + 1
	}
	// A lone clone or command that failed would be done again in any retry.
	again := slices.DeleteFunc(r.Visits, func(v Visit) bool { return restart.Stale[v.Step] <= len(r.Earlier) || v.Status == run.Skipped })
	if len(again) > 1 || len(again) == 1 && (again[0].Status == run.Completed || !def.Step(again[0].Step).Type.Workspace || def.Step(again[0].Step).Repeats()) {
		restart.From = again[0].Step
	}
	return restart, nil
}

// remaining is the steps that a retry may yet run: those that the run was on its way to, and all after them.
func (r *Run) remaining(def *workflow.Definition) workflow.StepSet {
	due, settled := map[string]bool{}, map[string]bool{}
	for _, l := range r.Definition.Links() {
		due[l.To] = due[l.To] || r.leads(l)
	}
	for _, v := range r.Visits {
		handled := v.Status == run.Failed && r.Definition.Step(v.Step).Handles(v.Cause.Forgivable())
		settled[v.Step] = v.Status == run.Completed || handled || v.Cause == run.CauseFalseIf
		due[v.Step] = due[v.Step] || v.Status != run.Skipped
	}
	return onwardFrom(def, func(s *workflow.Step) bool { return due[s.ID] && !settled[s.ID] || r.Definition.Step(s.ID) == nil })
}

func onwardFrom(def *workflow.Definition, starts func(*workflow.Step) bool) workflow.StepSet {
	set := def.NewSet()
	for _, s := range def.Steps {
		if starts(s) {
			set.Add(s)
			for later := range def.In(s.Downstream()) {
				set.Add(later)
			}
		}
	}
	return set
}

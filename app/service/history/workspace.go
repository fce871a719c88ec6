package history

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/workspace"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/db"
)

// WorkspaceStatus is where a workspace stands.
type WorkspaceStatus string

// The statuses. A workspace is lost while its server is gone.
const (
	WorkspaceNotMade  WorkspaceStatus = "not made"
	WorkspaceHeld     WorkspaceStatus = "held"
	WorkspaceReleased WorkspaceStatus = "released"
	WorkspaceExpired  WorkspaceStatus = "expired"
	WorkspaceLost     WorkspaceStatus = "lost"
)

// Workspace is a run's folder, as its latest step left it.
type Workspace struct {
	workspace.Report
	// Owner is the run that declares it.
	Owner  uuid.UUID
	Status WorkspaceStatus
	Runner string
	// ExpiresAt is nil for one that lasts as long as its run.
	ExpiresAt *time.Time

	// usedBy lists the owner's steps that have worked in it.
	usedBy []string
}

// HasWorkspace reports whether the run declares one, or shares that of a run above it.
func (r *Run) HasWorkspace() bool { return r.SharedWorkspace != nil || r.Definition.Workspace != nil }

// Workspace reads a run's. The report may be a megabyte, so it is read only if asked for.
func (h *History) Workspace(ctx context.Context, tenant access.Tenant, r *Run, withReport bool) (Workspace, error) {
	ref := r.WorkspaceFor(r.ID, r.Definition, "")
	if ref == nil {
		return Workspace{}, problem.New(problem.NotFound, "The run has no workspace, since its workflow declares none.")
	}
	row, err := h.queries.GetWorkspace(ctx, db.GetWorkspaceParams{TenantID: tenant.ID, RunID: ref.Run, WithReport: withReport})
	if db.IsNoRows(err) {
		runner := workflow.StricterRunner(h.host.Runner(ref.Runner), ref.ChildRunner)
		return Workspace{Owner: ref.Run, Status: WorkspaceNotMade, Runner: runner}, nil
	}
	if err != nil {
		return Workspace{}, fmt.Errorf("read the workspace of run %s: %w", ref.Run, err)
	}
	w := Workspace{
		Owner:     ref.Run,
		Status:    workspaceStatus(row, r, ref.Run),
		Runner:    workflow.StricterRunner(row.Runner, ref.ChildRunner),
		ExpiresAt: row.ExpiresAt,
		usedBy:    row.Steps,
	}
	if err := db.DecodeJSON(row.Report, &w.Report); err != nil {
		return Workspace{}, fmt.Errorf("decode the workspace of run %s: %w", ref.Run, err)
	}
	return w, nil
}

func workspaceStatus(row db.GetWorkspaceRow, r *Run, owner uuid.UUID) WorkspaceStatus {
	lastNeeded := cmp.Or(row.ReleasedAt, r.FinishedAt)
	switch {
	case row.Expired && (lastNeeded == nil || !lastNeeded.Before(*row.ExpiresAt)):
		return WorkspaceExpired
	case row.ReleasedAt != nil || r.Status.Ended() && owner == r.ID:
		return WorkspaceReleased
	case row.Gone:
		return WorkspaceLost
	default:
		return WorkspaceHeld
	}
}

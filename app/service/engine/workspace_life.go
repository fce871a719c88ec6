package engine

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/workspace"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// hostAbsence is how long steps wait for the host that holds their workspace, as over a restart.
	hostAbsence = 30 * time.Second
	// hostQueue starts the name of the queue that one host alone works.
	hostQueue = "host_"
)

// releaseLoop goes by what the database says rather than by events, so no way in which a run ends can be missed.
func (e *Engine) releaseLoop() {
	complained := map[uuid.UUID]bool{}
	for sleep(e.life, beatInterval) {
		e.release(e.life, complained)
	}
}

func (e *Engine) release(ctx context.Context, complained map[uuid.UUID]bool) {
	ids, err := e.reads.WorkspacesToRelease(ctx, e.Host.ID)
	db.LogFailure("look for workspaces to release", err)
	for _, id := range ids {
		removed, err := e.Host.Remove(id)
		if removed {
			err = cmp.Or(e.reads.ReleaseWorkspace(ctx, id), live.Send(ctx, e.reads, live.RunChanged(id)))
		}
		if removed && err == nil {
			_, err = e.Host.Remove(id) // Its first job may have been making it just then.
		}
		if err != nil && !complained[id] && ctx.Err() == nil {
			slog.Error("release a workspace", "run", id, "error", err)
			complained[id] = true
		}
	}
}

func (e *Engine) giveUpOnHosts(ctx context.Context) error {
	return e.control.GiveUpOnHosts(ctx, db.GiveUpOnHostsParams{Absence: hostAbsence.Seconds(), Shared: string(workflow.BuildQueue), Prefix: hostQueue})
}

// WorkspaceStatus is where a workspace stands.
type WorkspaceStatus string

// The statuses. A workspace is lost while its server is gone.
const (
	NotMade  WorkspaceStatus = "not made"
	Held     WorkspaceStatus = "held"
	Released WorkspaceStatus = "released"
	Expired  WorkspaceStatus = "expired"
	Lost     WorkspaceStatus = "lost"
)

// Workspace is a run's, as its latest step left it.
type Workspace struct {
	workspace.Report
	// Owner is the run that declares it.
	Owner  uuid.UUID
	Status WorkspaceStatus
	Runner string
	// ExpiresAt is nil for one that lasts as long as its run.
	ExpiresAt *time.Time

	steps []string
}

// HasWorkspace reports whether the run declares one, or shares that of a run above it.
func (r *Run) HasWorkspace() bool { return r.Site != nil || r.Definition.Workspace != nil }

// Workspace reads a run's. The report may be a megabyte.
func (e *Engine) Workspace(ctx context.Context, tenant access.Tenant, r *Run, withReport bool) (Workspace, error) {
	site := r.site(r.ID, r.Definition, "")
	if site == nil {
		return Workspace{}, problem.New(problem.NotFound, "The run has no workspace, since its workflow declares none.")
	}
	w := Workspace{Owner: site.Run, Status: NotMade, Runner: workflow.Stricter(e.Host.Runner(site.Runner), site.Asked)}
	row, err := e.reads.GetWorkspace(ctx, db.GetWorkspaceParams{TenantID: tenant.ID, RunID: site.Run, WithReport: withReport})
	if db.IsNoRows(err) {
		return w, nil
	}
	w.Runner, w.ExpiresAt, w.steps = workflow.Stricter(row.Runner, site.Asked), row.ExpiresAt, row.Steps
	switch end := cmp.Or(row.ReleasedAt, r.FinishedAt); {
	case row.Expired && (end == nil || !end.Before(*row.ExpiresAt)):
		w.Status = Expired
	case row.ReleasedAt != nil || r.Status.Ended() && site.Run == r.ID:
		w.Status = Released
	case row.Gone:
		w.Status = Lost
	default:
		w.Status = Held
	}
	return w, cmp.Or(err, decode(row.Report, &w.Report))
}

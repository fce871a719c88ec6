package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/adapter/workspace"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

// Site is the workspace that a run works in: that of the topmost run which declares one.
type Site struct {
	Run uuid.UUID `json:"run"`
	workflow.Workspace
	// Step is that run's, and has led to the one that works here.
	Step string `json:"step,omitempty"`
	// Asked is the strictest runner that a run below it names.
	Asked string `json:"asked,omitempty"`
	// Forfeit is set in a retry that has kept the steps which filled the workspace.
	Forfeit bool `json:"forfeit,omitempty"`
}

// site is where a run's step works; nil if it has no workspace.
func (l Lineage) site(id uuid.UUID, def *workflow.Definition, stepID string) *Site {
	switch {
	case def.Workspace == nil:
		return l.Site
	case l.Site == nil:
		return &Site{Run: id, Workspace: *def.Workspace, Step: stepID, Forfeit: l.Restart.Kept != nil}
	default:
		shared := *l.Site
		shared.Asked = workflow.Stricter(shared.Asked, def.Workspace.Runner)
		return &shared
	}
}

func (e *Engine) usesWorkspace(ctx context.Context, s *workflow.Step, tenantID int64, at time.Time, test *Trial) bool {
	return s.Type.Workspace || s.Type.UsesModel && step.Selector(s).UsesWorkspace(ctx, e.lookup(tenantID, at, test), e.Models)
}

const beginAgain = " Retry the run, which begins again from its first workspace step"

func expired(site *Site) error {
	return fmt.Errorf("the run's workspace was reclaimed, %s after it was made; raise workspace.ttlSeconds, or remove it.%s", site.TTL, beginAgain)
}

// inWorkspace readies an attempt that needs one, or sends it to the host that holds it.
func (j *job) inWorkspace(ctx context.Context, site *Site, attempt step.Attempt) (action, error) {
	held, err := j.reads.ClaimWorkspace(ctx, db.ClaimWorkspaceParams{
		RunID: site.Run, RootID: j.lineage.root(j.RunID), OrganizationID: j.row.OrganizationID, TenantID: j.row.TenantID, Host: j.Host.ID, Runner: j.Host.Runner(site.Runner),
		Step: site.Step, Secrets: j.def.CommandSecrets(), Ttl: site.TTL.Seconds(),
	})
	switch {
	case err != nil:
		return nil, err
	case site.Forfeit:
		return failing(errors.New("the workspace that the earlier steps filled was released with the run that this one retries." + beginAgain)), nil
	case held.Expires && held.SecondsLeft <= 0:
		return failing(expired(site)), nil
	case held.Released:
		return failing(workspace.ErrLost), nil
	case held.Host != j.Host.ID && held.Gone:
		return failing(errors.New("the server that holds the run's workspace is gone." + beginAgain)), nil
	case held.Host != j.Host.ID:
		return settled(run.Moved{Host: held.Host}), nil
	case !held.Made:
		if refusal, err := j.makeWorkspace(ctx, site); refusal != nil || err != nil {
			return refusal, err
		}
	}
	secrets, err := j.Catalog.OpenCopies(j.row.TenantID, held.Secrets)
	return func(ctx context.Context) (run.Trace, run.Outcome) {
		if held.Expires {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, workflow.Seconds(held.SecondsLeft), expired(site))
			defer cancel()
		}
		w, err := j.Host.Open(site.Run, held.Runner, site.Asked, secrets)
		if err != nil {
			return failing(err)(ctx)
		}
		defer w.Close()
		attempt.Workspace, attempt.Follow, attempt.Report = w, j.follow, func(masker *secret.Masker) { j.reportOn(site, w, masker) }
		return attempt.Execute(ctx)
	}, err
}

func (j *job) makeWorkspace(ctx context.Context, site *Site) (refusal action, _ error) {
	if err := j.Host.Make(site.Run); err != nil {
		return failing(err), nil //nolint:nilerr // It is the step's failure, not the job's.
	}
	marked, err := j.reads.MarkWorkspaceMade(ctx, db.MarkWorkspaceMadeParams{TenantID: j.row.TenantID, RunID: site.Run})
	if err == nil && marked == 0 { // The run has ended meanwhile.
		_, err = j.Host.Remove(site.Run)
		return failing(workspace.ErrLost), err
	}
	return nil, err
}

// failing is for work that can't be tried, because it has no workspace.
func failing(err error) action {
	return settled(run.Failure{Message: err.Error(), Cause: run.CauseUntried})
}

// reportOn is for pages alone, so its failure is not the step's.
func (j *job) reportOn(site *Site, w *workspace.Workspace, masker *secret.Masker) {
	ctx, cancel := context.WithTimeout(j.life, 15*time.Second)
	defer cancel()
	err := w.Report(ctx, masker, func(report workspace.Report) error {
		return j.reads.ReportWorkspace(j.life, db.ReportWorkspaceParams{TenantID: j.row.TenantID, RunID: site.Run, Report: encode(report)})
	})
	if err != nil {
		slog.Warn("describe a workspace", "run", site.Run, "error", err)
	}
}

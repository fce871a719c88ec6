package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/adapter/workspace"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

const (
	restartAdvice = " Retry the run, which begins again from its first workspace step"
	// workspaceReportTimeout bounds the listing of a workspace's files and changes.
	workspaceReportTimeout = 15 * time.Second
)

var (
	errWorkspaceDiscarded = errors.New(
		"the workspace that the earlier steps filled was released with the run that this one retries." + restartAdvice)
	errHostGone = errors.New("the server that holds the run's workspace is gone." + restartAdvice)
)

func errWorkspaceExpired(ref *run.WorkspaceRef) error {
	return fmt.Errorf("the run's workspace was reclaimed, %s after it was made; raise workspace.ttlSeconds, or remove it.%s",
		ref.TTL, restartAdvice)
}

// inWorkspace readies an attempt that needs a workspace, or sends it to the host that holds that.
// The first job of a run to come here claims the workspace for its own host.
func (j *job) inWorkspace(ctx context.Context, ref *run.WorkspaceRef, attempt step.Attempt) (Action, error) {
	host := j.config.Host
	claim, err := j.queries.ClaimWorkspace(ctx, db.ClaimWorkspaceParams{
		RunID:          ref.Run,
		RootID:         j.meta.RootID(j.RunID),
		OrganizationID: j.tenant.OrganizationID,
		TenantID:       j.tenant.ID,
		Host:           host.ID,
		Runner:         host.Runner(ref.Runner),
		Step:           ref.Step,
		Secrets:        j.def.CommandSecrets(),
		Ttl:            ref.TTL.Seconds(),
	})
	if err != nil {
		return nil, fmt.Errorf("claim the workspace: %w", err)
	}
	switch {
	case ref.Discarded:
		return failUntried(errWorkspaceDiscarded), nil
	case claim.Expires && claim.SecondsLeft <= 0:
		return failUntried(errWorkspaceExpired(ref)), nil
	case claim.Released:
		return failUntried(workspace.ErrLost), nil
	case claim.Host != host.ID && claim.Gone:
		return failUntried(errHostGone), nil
	case claim.Host != host.ID:
		return endWith(run.Moved{Host: claim.Host}), nil
	}
	if !claim.Made {
		if failure, err := j.makeWorkspace(ctx, ref); err != nil || failure != nil {
			return failure, err
		}
	}
	secrets, err := j.catalog.OpenSecretCopies(j.tenant.ID, claim.Secrets)
	if err != nil {
		return nil, fmt.Errorf("decrypt the workspace's secrets: %w", err)
	}

	return func(ctx context.Context) (run.Trace, run.Outcome) {
		if claim.Expires {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, workflow.Seconds(claim.SecondsLeft), errWorkspaceExpired(ref))
			defer cancel()
		}
		w, err := host.Open(ref.Run, claim.Runner, ref.ChildRunner, secrets)
		if err != nil {
			return failUntried(err)(ctx)
		}
		defer w.Close()
		attempt.Workspace = w
		attempt.StreamOutput = j.streamOutput
		attempt.ReportWorkspace = func(masker *secret.Masker) { j.storeWorkspaceReport(ref, w, masker) }
		return attempt.Execute(ctx)
	}, nil
}

// makeWorkspace creates the folder. It returns an action only if the step has to fail.
func (j *job) makeWorkspace(ctx context.Context, ref *run.WorkspaceRef) (Action, error) {
	if err := j.config.Host.Make(ref.Run); err != nil {
		return failUntried(err), nil //nolint:nilerr // It is the step's failure, not the job's.
	}
	marked, err := j.queries.MarkWorkspaceMade(ctx, db.MarkWorkspaceMadeParams{TenantID: j.tenant.ID, RunID: ref.Run})
	if err != nil {
		return nil, fmt.Errorf("mark the workspace as made: %w", err)
	}
	if marked > 0 {
		return nil, nil
	}
	// The run has ended meanwhile.
	if _, err := j.config.Host.Remove(ref.Run); err != nil {
		return nil, fmt.Errorf("remove the workspace: %w", err)
	}
	return failUntried(workspace.ErrLost), nil
}

// storeWorkspaceReport is for pages alone, so its failure is not the step's.
func (j *job) storeWorkspaceReport(ref *run.WorkspaceRef, w *workspace.Workspace, masker *secret.Masker) {
	ctx, cancel := context.WithTimeout(j.engine.lifetime, workspaceReportTimeout)
	defer cancel()
	err := w.Report(ctx, masker, func(report workspace.Report) error {
		params := db.ReportWorkspaceParams{TenantID: j.tenant.ID, RunID: ref.Run, Report: db.EncodeJSON(report)}
		return j.queries.ReportWorkspace(j.engine.lifetime, params)
	})
	if err != nil {
		slog.Warn("describe a workspace", "run", ref.Run, "error", err)
	}
}

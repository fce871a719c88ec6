package engine

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/background"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

const (
	// hostAbsence is how long steps wait for the host that holds their workspace, as over a restart.
	hostAbsence     = 30 * time.Second
	releaseInterval = time.Second
)

// releaseLoop removes this host's workspaces whose runs have ended, or whose time is up.
// It goes by what the database says rather than by events, so no way in which a run ends can be missed.
func (e *Engine) releaseLoop(ctx context.Context) {
	logged := map[uuid.UUID]bool{}
	for background.Sleep(ctx, releaseInterval) {
		e.releaseWorkspaces(ctx, logged)
	}
}

// releaseWorkspaces logs a workspace's failure only once, by adding it to logged.
func (e *Engine) releaseWorkspaces(ctx context.Context, logged map[uuid.UUID]bool) {
	ids, err := e.queries.WorkspacesToRelease(ctx, e.config.Host.ID)
	db.LogFailure("look for workspaces to release", err)
	for _, id := range ids {
		err := e.releaseWorkspace(ctx, id)
		if err != nil && !logged[id] && ctx.Err() == nil {
			slog.Error("release a workspace", "run", id, "error", err)
			logged[id] = true
		}
	}
}

func (e *Engine) releaseWorkspace(ctx context.Context, id uuid.UUID) error {
	removed, err := e.config.Host.Remove(id)
	if !removed {
		return err
	}
	if err := e.queries.ReleaseWorkspace(ctx, id); err != nil {
		return fmt.Errorf("mark it as released: %w", err)
	}
	if err := live.Send(ctx, e.queries, live.RunChanged(id)); err != nil {
		return fmt.Errorf("signal its run: %w", err)
	}
	_, err = e.config.Host.Remove(id) // Its first job may have been making it just then.
	return err
}

// giveUpOnHosts hands the jobs that wait for a host which is gone to a queue that any server works. They fail there.
func (e *Engine) giveUpOnHosts(ctx context.Context) error {
	gone, err := db.New(e.config.WritePool).GiveUpOnHosts(ctx, hostAbsence.Seconds())
	if err != nil {
		return fmt.Errorf("look for hosts that are gone: %w", err)
	}
	if len(gone) == 0 {
		return nil
	}
	queues := make([]string, len(gone))
	for i, host := range gone {
		queues[i] = hostQueuePrefix + host
	}
	return e.queue.Move(ctx, queues, string(workflow.BuildQueue))
}

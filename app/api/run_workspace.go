package api

import (
	"context"
	"net/http"
	"time"

	"millrace/app/adapter/workspace"
	"millrace/app/core/access"
	"millrace/app/service/history"
)

// Workspace is a run's folder, as its latest step left it.
type Workspace struct {
	Owner     string                  `json:"owner" doc:"The run that declares it, which may be one above."`
	Status    history.WorkspaceStatus `json:"status" enum:"not made,held,released,expired,lost"`
	Runner    string                  `json:"runner"`
	Sealed    bool                    `json:"sealed" doc:"Whether a command has run, so that nothing more can be cloned."`
	ExpiresAt *time.Time              `json:"expiresAt" doc:"Null if it lasts as long as its run."`
	Clones    []workspace.Cloned      `json:"clones" nullable:"false"`
	Diff      string                  `json:"diff" doc:"What has changed, as git diff writes it."`
	Note      *string                 `json:"note" doc:"What the diff leaves out."`
}

func (s *server) workspaceRoutes() {
	handle(s, route{
		id:         "get-workspace",
		method:     http.MethodGet,
		path:       "/runs/{id}/workspace",
		permission: access.Read,
		summary:    "Read a run's workspace, and what has changed in it",
	}, s.getWorkspace)
}

func (s *server) getWorkspace(ctx context.Context, caller access.Caller, in *IDPath) (Workspace, error) {
	r, err := s.History.Run(ctx, caller.Tenant, in.id(), history.Brief)
	if err != nil {
		return Workspace{}, err
	}
	w, err := s.History.Workspace(ctx, caller.Tenant, r, true)
	if err != nil {
		return Workspace{}, err
	}
	return Workspace{
		Owner:     w.Owner.String(),
		Status:    w.Status,
		Runner:    w.Runner,
		Sealed:    w.Sealed,
		ExpiresAt: w.ExpiresAt,
		Clones:    append([]workspace.Cloned{}, w.Clones...),
		Diff:      w.Diff,
		Note:      orNull(w.Note),
	}, nil
}

package api

import (
	"context"
	"encoding/json"
	"net/http"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// State is what a workflow remembers between runs.
type State struct {
	Values json.RawMessage `json:"values"`
	Run    *string         `json:"run" doc:"The one that saved last."`
}

func (s *server) stateRoutes() {
	const path = "/workflows/{workflow}/state"
	handle(s, route{
		id:         "get-state",
		method:     http.MethodGet,
		path:       path,
		permission: access.Read,
		summary:    "Read what a workflow's runs have saved",
	}, withWorkflow(s, s.getState))
	handle(s, route{
		id:         "reset-state",
		method:     http.MethodDelete,
		path:       path,
		permission: access.Write,
		summary:    "Forget it",
	}, withWorkflow(s, s.resetState))
}

func (s *server) getState(ctx context.Context, _ access.Caller, w catalog.Workflow) (State, error) {
	saved, err := s.History.SavedState(ctx, w.Tenant, w.ID)
	if err != nil {
		return State{}, err
	}
	return State{Values: rawJSON(saved.Data), Run: idOrNull(saved.By)}, nil
}

func (s *server) resetState(ctx context.Context, caller access.Caller, w catalog.Workflow) (State, error) {
	if err := s.Engine.ResetState(ctx, caller, w); err != nil {
		return State{}, err
	}
	return State{Values: rawJSON("{}")}, nil
}

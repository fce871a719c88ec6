package api

import (
	"context"
	"net/http"
	"time"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
)

// Environment points at a version of a workflow.
type Environment struct {
	Name       string     `json:"name"`
	Version    int        `json:"version,omitempty" doc:"Absent until one is promoted. The one in prod runs; without one, the latest does."`
	PromotedBy string     `json:"promotedBy,omitempty"`
	PromotedAt *time.Time `json:"promotedAt,omitempty"`
	Gate       string     `json:"gate,omitempty" doc:"The evaluation that a version must have passed."`
}

// EnvironmentPath is the path of a call about one environment.
type EnvironmentPath struct {
	WorkflowPath
	Environment string `path:"environment" enum:"dev,staging,prod"`
}

type promotionInput struct {
	EnvironmentPath
	Body struct {
		Version int `json:"version"`
	}
}

type gateInput struct {
	EnvironmentPath
	Body struct {
		Evaluation string `json:"evaluation" minLength:"1"`
	}
}

func (s *server) environmentRoutes() {
	const path = "/workflows/{workflow}/environments"
	handle(s, route{
		id:         "list-environments",
		method:     http.MethodGet,
		path:       path,
		permission: access.Read,
		summary:    "List a workflow's environments",
	}, s.listEnvironments)
	handle(s, route{
		id:         "promote",
		method:     http.MethodPut,
		path:       path + "/{environment}",
		permission: access.Write,
		summary:    "Point one at a version, if its gate admits that",
	}, s.promote)
	handle(s, route{
		id:         "clear-environment",
		method:     http.MethodDelete,
		path:       path + "/{environment}",
		permission: access.Write,
		summary:    "Point one at no version; for prod, go back to running the latest",
	}, s.clearEnvironment)
	handle(s, route{
		id:         "set-gate",
		method:     http.MethodPut,
		path:       path + "/{environment}/gate",
		permission: access.Administer,
		summary:    "Have an evaluation guard one",
	}, s.setGate)
	handle(s, route{
		id:         "remove-gate",
		method:     http.MethodDelete,
		path:       path + "/{environment}/gate",
		permission: access.Administer,
		summary:    "Remove its gate",
	}, s.removeGate)
}

func (s *server) listEnvironments(ctx context.Context, caller access.Caller, in *WorkflowPath) (List[Environment], error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return List[Environment]{}, err
	}
	all, err := s.Catalog.Environments(ctx, w)
	if err != nil {
		return List[Environment]{}, err
	}
	return List[Environment]{Items: convertAll(all, func(e catalog.Environment) Environment { return Environment(e) })}, nil
}

func (s *server) promote(ctx context.Context, caller access.Caller, in *promotionInput) (List[Environment], error) {
	if err := s.Catalog.Promote(ctx, caller, in.Workflow, in.Environment, in.Body.Version); err != nil {
		return List[Environment]{}, err
	}
	return s.listEnvironments(ctx, caller, &in.WorkflowPath)
}

func (s *server) clearEnvironment(ctx context.Context, caller access.Caller, in *EnvironmentPath) (List[Environment], error) {
	if err := s.Catalog.ClearEnvironment(ctx, caller, in.Workflow, in.Environment, 0); err != nil {
		return List[Environment]{}, err
	}
	return s.listEnvironments(ctx, caller, &in.WorkflowPath)
}

func (s *server) setGate(ctx context.Context, caller access.Caller, in *gateInput) (List[Environment], error) {
	if err := s.Catalog.SetGate(ctx, caller, in.Workflow, in.Environment, in.Body.Evaluation); err != nil {
		return List[Environment]{}, err
	}
	return s.listEnvironments(ctx, caller, &in.WorkflowPath)
}

func (s *server) removeGate(ctx context.Context, caller access.Caller, in *EnvironmentPath) (List[Environment], error) {
	if err := s.Catalog.SetGate(ctx, caller, in.Workflow, in.Environment, ""); err != nil {
		return List[Environment]{}, err
	}
	return s.listEnvironments(ctx, caller, &in.WorkflowPath)
}

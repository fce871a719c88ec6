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
	list := about(s, s.listEnvironments)
	after := func(ctx context.Context, caller access.Caller, in EnvironmentPath, err error) (List[Environment], error) {
		if err != nil {
			return List[Environment]{}, err
		}
		return list(ctx, caller, &in.WorkflowPath)
	}
	handle(s, route{id: "list-environments", method: http.MethodGet, path: path, permission: access.Read, summary: "List a workflow's environments"}, list)
	handle(s, route{id: "promote", method: http.MethodPut, path: path + "/{environment}", permission: access.Write, summary: "Point one at a version, if its gate admits that"},
		func(ctx context.Context, caller access.Caller, in *promotionInput) (List[Environment], error) {
			return after(ctx, caller, in.EnvironmentPath, s.Catalog.Promote(ctx, caller, in.Workflow, in.Environment, in.Body.Version))
		})
	handle(s, route{id: "clear-environment", method: http.MethodDelete, path: path + "/{environment}", permission: access.Write,
		summary: "Point one at no version; for prod, go back to running the latest"},
		func(ctx context.Context, caller access.Caller, in *EnvironmentPath) (List[Environment], error) {
			return after(ctx, caller, *in, s.Catalog.ClearEnvironment(ctx, caller, in.Workflow, in.Environment, 0))
		})
	handle(s, route{id: "set-gate", method: http.MethodPut, path: path + "/{environment}/gate", permission: access.Administer, summary: "Have an evaluation guard one"},
		func(ctx context.Context, caller access.Caller, in *gateInput) (List[Environment], error) {
			return after(ctx, caller, in.EnvironmentPath, s.Catalog.SetGate(ctx, caller, in.Workflow, in.Environment, in.Body.Evaluation))
		})
	handle(s, route{id: "remove-gate", method: http.MethodDelete, path: path + "/{environment}/gate", permission: access.Administer, summary: "Remove its gate"},
		func(ctx context.Context, caller access.Caller, in *EnvironmentPath) (List[Environment], error) {
			return after(ctx, caller, *in, s.Catalog.SetGate(ctx, caller, in.Workflow, in.Environment, ""))
		})
}

func (s *server) listEnvironments(ctx context.Context, _ access.Caller, w catalog.Workflow) (List[Environment], error) {
	all, err := s.Catalog.Environments(ctx, w)
	return List[Environment]{Items: each(all, func(e catalog.Environment) Environment { return Environment(e) })}, err
}

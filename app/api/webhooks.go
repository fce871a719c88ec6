package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/trigger"
)

// WebhookSecret is shown once.
type WebhookSecret struct {
	Secret string `json:"secret"`
	URL    string `json:"url"`
}

// Delivered is the answer to a webhook. A ping has no run.
type Delivered struct {
	WorkflowID string `json:"workflowId,omitempty" doc:"The run's id, as in run.workflowId."`
	RunID      string `json:"runId,omitempty"`
	Workflow   string `json:"workflow"`
}

type deliveryInput struct {
	Raw
	Organization string `path:"organization"`
	Tenant       string `path:"tenant"`
	Name         string `path:"name"`
	Signature    string `header:"X-Hub-Signature-256" doc:"sha256= and the body's HMAC-SHA256 under the workflow's secret, in hex."`
}

type deliveryReply struct {
	Status int
	Body   Delivered
}

func (s *server) webhookRoutes() {
	handle(s, route{id: "rotate-webhook-secret", method: http.MethodPost, path: "/workflows/{workflow}/webhook-secret", permission: access.Write,
		summary: "Create or rotate the secret that signs a workflow's webhook"}, s.rotateSecret)

	// The signature is this call's authentication, so it takes no token.
	path := trigger.WebhookPrefix + "/{organization}/{tenant}/{name}"
	huma.Register(s.api, huma.Operation{
		OperationID: "deliver-webhook", Method: http.MethodPost, Path: path, DefaultStatus: http.StatusAccepted, Summary: "Start a run from a signed request",
	}, func(ctx context.Context, in *deliveryInput) (*deliveryReply, error) {
		reply, err := s.deliver(ctx, in)
		if err != nil {
			return nil, newFailure(s.Explain(err))
		}
		return reply, nil
	})
	s.api.OpenAPI().Paths[path].Post.RequestBody = &huma.RequestBody{
		Description: "The run's inputs.", Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: "object"}}},
	}
}

func (s *server) rotateSecret(ctx context.Context, caller access.Caller, in *WorkflowPath) (WebhookSecret, error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return WebhookSecret{}, err
	}
	secret, err := s.Catalog.RotateSecret(ctx, &w)
	return WebhookSecret{Secret: secret, URL: s.Webhooks.Address(w)}, err
}

func (s *server) deliver(ctx context.Context, in *deliveryInput) (*deliveryReply, error) {
	tenant, err := s.Accounts.Tenant(ctx, in.Organization, in.Tenant)
	if err != nil {
		return nil, err
	}
	w, id, err := s.Webhooks.Deliver(ctx, trigger.Delivery{
		Tenant: tenant, Workflow: in.Name, Header: in.request.Header, Body: in.request.Body, Length: in.request.ContentLength,
	})
	if id == uuid.Nil {
		return &deliveryReply{http.StatusOK, Delivered{Workflow: w.Name}}, err
	}
	return &deliveryReply{http.StatusAccepted, Delivered{WorkflowID: id.String(), RunID: id.String(), Workflow: w.Name}}, err
}

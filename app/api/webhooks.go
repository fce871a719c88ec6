package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/catalog"
	"millrace/app/service/trigger"
)

// WebhookSecret is shown once.
type WebhookSecret struct {
	Secret string `json:"secret"`
	URL    string `json:"url"`
}

// Delivered is the answer to a webhook. With status 200 it has a reason instead of a run.
type Delivered struct {
	WorkflowID string `json:"workflowId,omitempty" doc:"The run's id, as in run.workflowId."`
	RunID      string `json:"runId,omitempty"`
	Workflow   string `json:"workflow"`
	Reason     string `json:"reason,omitempty" doc:"Why no run was started."`
}

// Delivery is a line of a webhook's log.
type Delivery struct {
	ID         string          `json:"id" format:"uuid"`
	ReceivedAt time.Time       `json:"receivedAt"`
	Outcome    trigger.Outcome `json:"outcome" enum:"started,repeated,ignored,refused"`
	Status     int             `json:"status" doc:"That of the answer."`
	Event      *string         `json:"event" doc:"As GitHub or GitLab names it."`
	Run        *string         `json:"run"`
	Reason     *string         `json:"reason"`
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
		summary: "Create or rotate the secret that signs a workflow's webhook"}, about(s, s.rotateSecret))
	handle(s, route{id: "list-deliveries", method: http.MethodGet, path: "/workflows/{workflow}/deliveries", permission: access.Read,
		summary: "List the latest requests to a workflow's webhook"}, s.listDeliveries)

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
	object := &huma.MediaType{Schema: &huma.Schema{Type: "object"}}
	s.api.OpenAPI().Paths[path].Post.RequestBody = &huma.RequestBody{
		Description: "The run's inputs.", Content: map[string]*huma.MediaType{"application/json": object, "application/x-www-form-urlencoded": object, "multipart/form-data": object},
	}
}

func (s *server) rotateSecret(ctx context.Context, caller access.Caller, w catalog.Workflow) (WebhookSecret, error) {
	secret, err := s.Catalog.RotateSecret(ctx, caller, &w)
	return WebhookSecret{Secret: secret, URL: s.Triggers.Address(w)}, err
}

func (s *server) listDeliveries(ctx context.Context, caller access.Caller, in *historyInput) (List[Delivery], error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return List[Delivery]{}, err
	}
	page, err := s.Triggers.Deliveries(ctx, w, in.page())
	return newList(page, func(d trigger.Delivery) Delivery {
		return Delivery{d.ID.String(), d.ReceivedAt, d.Outcome, d.Status, orNull(d.Event), idOrNull(d.Run), orNull(d.Reason)}
	}), err
}

func (s *server) deliver(ctx context.Context, in *deliveryInput) (*deliveryReply, error) {
	tenant, err := s.Accounts.Tenant(ctx, in.Organization, in.Tenant)
	if err != nil {
		return nil, err
	}
	w, d, err := s.Triggers.Deliver(ctx, trigger.Request{
		Tenant: tenant, Workflow: in.Name, Header: in.request.Header, Body: in.request.Body, Length: in.request.ContentLength,
	})
	if d.Run == uuid.Nil {
		return &deliveryReply{d.Status, Delivered{Workflow: w.Name, Reason: d.Reason}}, err
	}
	return &deliveryReply{d.Status, Delivered{WorkflowID: d.Run.String(), RunID: d.Run.String(), Workflow: w.Name}}, err
}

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

// WebhookSecret is a webhook's new secret. It is shown only once.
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
	RawRequest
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
	handle(s, route{
		id:         "rotate-webhook-secret",
		method:     http.MethodPost,
		path:       "/workflows/{workflow}/webhook-secret",
		permission: access.Write,
		summary:    "Create or rotate the secret that signs a workflow's webhook",
	}, withWorkflow(s, s.rotateSecret))
	handle(s, route{
		id:         "list-deliveries",
		method:     http.MethodGet,
		path:       "/workflows/{workflow}/deliveries",
		permission: access.Read,
		summary:    "List the latest requests to a workflow's webhook",
	}, s.listDeliveries)

	// A delivery takes no API token, because its signature is the proof.
	operation := huma.Operation{
		OperationID:   "deliver-webhook",
		Method:        http.MethodPost,
		Path:          trigger.WebhookPrefix + "/{organization}/{tenant}/{name}",
		Summary:       "Start a run from a signed request",
		DefaultStatus: http.StatusAccepted,
	}
	anyObject := &huma.MediaType{Schema: &huma.Schema{Type: "object"}}
	body := &huma.RequestBody{
		Description: "The run's inputs.",
		Content: map[string]*huma.MediaType{
			"application/json":                  anyObject,
			"application/x-www-form-urlencoded": anyObject,
			"multipart/form-data":               anyObject,
		},
	}
	register(s, operation, body, s.deliver)
}

func (s *server) rotateSecret(ctx context.Context, caller access.Caller, w catalog.Workflow) (WebhookSecret, error) {
	secret, err := s.Catalog.RotateSecret(ctx, caller, &w)
	if err != nil {
		return WebhookSecret{}, err
	}
	return WebhookSecret{Secret: secret, URL: s.Triggers.Address(w)}, nil
}

func (s *server) listDeliveries(ctx context.Context, caller access.Caller, in *workflowPageInput) (List[Delivery], error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return List[Delivery]{}, err
	}
	page, err := s.Triggers.Deliveries(ctx, w, in.page())
	if err != nil {
		return List[Delivery]{}, err
	}
	return newList(page, newDelivery), nil
}

func newDelivery(d trigger.Delivery) Delivery {
	return Delivery{
		ID:         d.ID.String(),
		ReceivedAt: d.ReceivedAt,
		Outcome:    d.Outcome,
		Status:     d.Status,
		Event:      orNull(d.Event),
		Run:        idOrNull(d.Run),
		Reason:     orNull(d.Reason),
	}
}

func (s *server) deliver(ctx context.Context, in *deliveryInput) (*deliveryReply, error) {
	tenant, err := s.Accounts.Tenant(ctx, in.Organization, in.Tenant)
	if err != nil {
		return nil, err
	}
	request := trigger.Request{
		Tenant:   tenant,
		Workflow: in.Name,
		Header:   in.request.Header,
		Body:     in.request.Body,
		Length:   in.request.ContentLength,
	}
	w, delivery, err := s.Triggers.Deliver(ctx, request)
	if err != nil {
		return nil, err
	}
	body := Delivered{Workflow: w.Name}
	if delivery.Run == uuid.Nil {
		body.Reason = delivery.Reason
	} else {
		body.RunID = delivery.Run.String()
		body.WorkflowID = body.RunID
	}
	return &deliveryReply{Status: delivery.Status, Body: body}, nil
}

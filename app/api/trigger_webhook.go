package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/service/trigger"
	"millrace/app/upload"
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
	Repeat     bool   `json:"repeat,omitempty" doc:"Set if an earlier delivery has started the run."`
	Challenge  string `json:"challenge,omitempty" doc:"That of Slack's url_verification."`
}

// Delivery is a line of a webhook's log.
type Delivery struct {
	ID         string          `json:"id" format:"uuid"`
	ReceivedAt time.Time       `json:"receivedAt"`
	Outcome    trigger.Outcome `json:"outcome" enum:"started,repeated,ignored,sampled,refused"`
	Status     int             `json:"status" doc:"That of the answer."`
	Event      *string         `json:"event" doc:"As its sender names it."`
	Run        *string         `json:"run"`
	Reason     *string         `json:"reason"`
}

// IssuedSecret is a secret that a webhook's sender has issued.
type IssuedSecret struct {
	Secret *string `json:"secret,omitempty" doc:"Without it, a random secret is made."`
}

type webhookSecretInput struct {
	Workflow string `path:"workflow"`
	Body     *IssuedSecret
}

type deliveryInput struct {
	Organization string `path:"organization"`
	Tenant       string `path:"tenant"`
	Name         string `path:"name"`
	Signature    string `header:"X-Hub-Signature-256" doc:"By default, sha256= and the body's HMAC-SHA256 in hex. See triggers.webhook.auth."`

	request      *http.Request
	answerHeader http.Header
}

// Resolve implements huma.Resolver.
func (in *deliveryInput) Resolve(ctx huma.Context) []error {
	request, w := humachi.Unwrap(ctx)
	in.request = request
	in.answerHeader = w.Header()
	return nil
}

func (s *server) webhookRoutes() {
	handle(s, route{
		id:         "rotate-webhook-secret",
		method:     http.MethodPost,
		path:       "/workflows/{workflow}/webhook-secret",
		permission: access.Write,
		summary:    "Create, rotate or set the secret that signs a workflow's webhook",
	}, s.rotateSecret)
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
		Responses:     s.deliveryResponses(),
	}
	anyObject := &huma.MediaType{Schema: &huma.Schema{Type: "object"}}
	body := &huma.RequestBody{
		Description: "Anything: JSON, a form, text or a file. The run's inputs are taken from it.",
		Content: map[string]*huma.MediaType{
			"application/json":                  anyObject,
			"application/x-www-form-urlencoded": anyObject,
			"multipart/form-data":               anyObject,
			"*/*":                               {},
		},
	}
	register(s, operation, body, s.deliver)

	// HEAD and OPTIONS are never taken, but a sender that tries them is seen in the log.
	for _, method := range slices.Concat(workflow.WebhookMethods, []string{http.MethodHead, http.MethodOptions}) {
		if method == http.MethodPost {
			continue
		}
		other := huma.Operation{
			OperationID:   "deliver-webhook-by-" + strings.ToLower(method),
			Method:        method,
			Path:          operation.Path,
			Summary:       "Start a run from a signed request, if triggers.webhook.methods has " + method,
			DefaultStatus: http.StatusAccepted,
			Responses:     s.deliveryResponses(),
			Hidden:        !slices.Contains(workflow.WebhookMethods, method),
		}
		register(s, other, nil, s.deliver)
	}
}

func (s *server) rotateSecret(ctx context.Context, caller access.Caller, in *webhookSecretInput) (WebhookSecret, error) {
	w, err := s.Catalog.Workflow(ctx, caller.Tenant, in.Workflow)
	if err != nil {
		return WebhookSecret{}, err
	}
	if in.Body != nil && in.Body.Secret != nil {
		err = s.Catalog.SetWebhookSecret(ctx, caller, &w, *in.Body.Secret)
	} else {
		_, err = s.Catalog.RotateSecret(ctx, caller, &w)
	}
	if err != nil {
		return WebhookSecret{}, err
	}
	secret, err := s.Catalog.Secret(w.Entry)
	return WebhookSecret{Secret: secret, URL: s.Triggers.Address(w)}, err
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

func (s *server) deliver(ctx context.Context, in *deliveryInput) (*huma.StreamResponse, error) {
	tenant, err := s.Accounts.Tenant(ctx, in.Organization, in.Tenant)
	if err != nil {
		return nil, err
	}
	request := trigger.Request{
		Tenant:   tenant,
		Workflow: in.Name,
		Method:   in.request.Method,
		Query:    in.request.URL.RawQuery,
		Header:   in.request.Header,
		Body:     upload.Unmetered(in.request),
		Length:   in.request.ContentLength,
	}
	w, delivery, err := s.Triggers.Deliver(ctx, request)
	in.answerHeader.Set("Cache-Control", "no-store")
	if problem.Is(err, problem.WrongMethod) {
		in.answerHeader.Set("Allow", strings.Join(trigger.Methods(w), ", "))
	}
	if err != nil {
		return nil, err
	}
	body := Delivered{Workflow: w.Name, Repeat: delivery.Outcome == trigger.Repeated, Challenge: delivery.Challenge}
	if delivery.Run == uuid.Nil {
		body.Reason = delivery.Reason
	} else {
		body.RunID = delivery.Run.String()
		body.WorkflowID = body.RunID
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		request, answer := humachi.Unwrap(ctx)
		if !delivery.AwaitsReply() {
			writeDelivered(answer, delivery.Status, body)
			return
		}
		deadline := time.Now().Add(w.Definition.Triggers.Webhook().Wait)
		s.holdForReply(answer, request, &heldRequest{tenant: w.Tenant, delivery: delivery, accepted: body, deadline: deadline})
	}}, nil
}

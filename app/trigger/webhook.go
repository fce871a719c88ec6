// Package trigger starts runs on behalf of other systems.
package trigger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/engine"
	"millrace/app/problem"
	"millrace/app/value"
)

const (
	// WebhookPrefix is where webhooks are served, followed by organization, tenant and workflow.
	WebhookPrefix = "/api/workflow-webhooks"
	// MaxBody is the largest body that GitHub sends.
	MaxBody = 25 << 20

	signatureHeader = "X-Hub-Signature-256"
)

// ErrTooLarge refuses a body past MaxBody.
var ErrTooLarge = problem.New(problem.TooLarge, "The body is larger than the limit of %d MB. Send a link to the data instead.", MaxBody>>20)

// Webhooks is the service.
type Webhooks struct {
	Catalog *catalog.Catalog
	Engine  *engine.Engine
	// URL is the server's public address.
	URL string
}

// Delivery is a request to a workflow's webhook.
type Delivery struct {
	Tenant   access.Tenant
	Workflow string
	Header   http.Header
	// Body is read only once the workflow is known to be listening. Length is -1 if unknown.
	Body   io.Reader
	Length int64
}

// Address is where a workflow's deliveries go.
func (h *Webhooks) Address(w catalog.Workflow) string {
	return strings.Join([]string{h.URL + WebhookPrefix, w.Tenant.Organization, w.Tenant.Name, w.Name}, "/")
}

// Deliver starts a run, and returns its id once it is on disk. A ping starts none, and gets uuid.Nil.
func (h *Webhooks) Deliver(ctx context.Context, d Delivery) (catalog.Workflow, uuid.UUID, error) {
	w, err := h.Catalog.Workflow(ctx, d.Tenant, d.Workflow)
	if err != nil {
		return w, uuid.Nil, err
	}
	body, err := h.signedBody(w, d)
	if err != nil || d.Header.Get("X-GitHub-Event") == "ping" {
		return w, uuid.Nil, err
	}
	payload, err := parseInputs(body)
	if err != nil {
		return w, uuid.Nil, err
	}
	launch := engine.Launch{
		Workflow: w, Inputs: w.Definition.Pick(payload), Trigger: engine.Webhook, By: string(engine.Webhook),
		Key: cmp.Or(d.Header.Get("X-GitHub-Delivery"), d.Header.Get("Idempotency-Key")),
	}
	if w.Definition.Triggers.KeepPayload {
		launch.Payload = value.Encode(payload)
	}
	id, err := h.Engine.Launch(ctx, launch)
	return w, id, err
}

func (h *Webhooks) signedBody(w catalog.Workflow, d Delivery) ([]byte, error) {
	if err := listening(w); err != nil {
		return nil, err
	}
	if d.Length > MaxBody {
		return nil, ErrTooLarge
	}
	digits, prefixed := strings.CutPrefix(d.Header.Get(signatureHeader), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !prefixed || err != nil {
		return nil, problem.New(problem.Unauthorized, "The request is not signed. Send %s: sha256=<the body's HMAC-SHA256, in hex>.", signatureHeader)
	}
	secret, err := h.Catalog.Secret(w.Entry)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(d.Body, MaxBody+1))
	switch {
	case err != nil:
		return nil, errors.Join(problem.New(problem.Invalid, "The body did not arrive whole. Send it again."), err)
	case len(body) > MaxBody:
		return nil, ErrTooLarge
	}
	return body, verify(secret, body, signature)
}

func listening(w catalog.Workflow) error {
	switch {
	case !w.Definition.Triggers.Webhook:
		return problem.New(problem.Conflict, "The workflow %q takes no webhook. Set triggers.webhook.enabled to true.", w.Name)
	case !w.Enabled:
		return problem.New(problem.Conflict, "The workflow %q is disabled. Enable it to take deliveries.", w.Name)
	case !w.HasSecret():
		return problem.New(problem.Conflict, "The workflow %q has no webhook secret. Create one on its Webhook tab.", w.Name)
	}
	return nil
}

func verify(secret string, body, signature []byte) error {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	if !hmac.Equal(signature, mac.Sum(nil)) {
		return problem.New(problem.Unauthorized, "The signature doesn't match. Sign the exact bytes of the body with the workflow's current secret.")
	}
	return nil
}

func parseInputs(body []byte) (*value.Object, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, nil
	}
	parsed, err := value.Parse(body)
	if err != nil {
		return nil, problem.New(problem.Invalid, "The body is not valid JSON: %v. Send the inputs as a JSON object.", err)
	}
	inputs, ok := parsed.(*value.Object)
	if !ok {
		return nil, problem.New(problem.Invalid, "The body is %s. Send the inputs as a JSON object.", value.Describe(parsed))
	}
	return inputs, nil
}

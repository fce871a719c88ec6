package trigger

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
)

const (
	// WebhookPrefix is where webhooks are served, followed by organization, tenant and workflow.
	WebhookPrefix = "/api/workflow-webhooks"
	// MaxBody is the largest body that GitHub sends.
	MaxBody = 25 << 20

	// A body that takes longer to arrive may have outlasted a rotation, or its workflow's being turned off.
	slowBody = 100 * time.Millisecond

	signatureHeader = "X-Hub-Signature-256"
)

// ErrTooLarge refuses a body past MaxBody.
var ErrTooLarge = problem.New(problem.TooLarge, "The body is larger than the limit of %d MB. Send a link to the data instead.", MaxBody>>20)

// Request is one to a workflow's webhook.
type Request struct {
	Tenant   access.Tenant
	Workflow string
	Header   http.Header
	// Body is read only once the workflow is known to be listening. Length is -1 if unknown.
	Body   io.Reader
	Length int64
}

// Address is where a workflow's deliveries go.
func (t *Triggers) Address(w catalog.Workflow) string {
	return strings.Join([]string{t.url + WebhookPrefix, w.Tenant.Organization, w.Tenant.Name, w.Name}, "/")
}

// Deliver returns once the request's run, if it has one, is on disk.
func (t *Triggers) Deliver(ctx context.Context, r Request) (catalog.Workflow, Delivery, error) {
	w, err := t.catalog.Workflow(ctx, r.Tenant, r.Workflow)
	if err != nil {
		return w, Delivery{}, err
	}
	var d Delivery
	began := time.Now()
	body, err := t.provenBody(w, r)
	if err == nil && time.Since(began) > slowBody {
		err = t.checkUnchanged(ctx, w)
	}
	proven := err == nil
	if proven {
		d, err = t.accept(ctx, w, r.Header, body)
		d.Event = value.Printable(value.Shorten(cmp.Or(r.Header.Get("X-GitHub-Event"), r.Header.Get("X-Gitlab-Event")), 60))
	}
	if d.Status = d.Outcome.status(); reasonFor(err) != "" {
		refusal, _ := errors.AsType[*problem.Error](err)
		d.Outcome, d.Status, d.Reason = Refused, int(refusal.Code), reasonFor(err)
	} else if err != nil {
		return w, d, err
	}
	t.note(logged{d, w.Tenant.ID, w.ID, proven})
	return w, d, err
}

func (t *Triggers) accept(ctx context.Context, w catalog.Workflow, header http.Header, body []byte) (Delivery, error) {
	if header.Get("X-GitHub-Event") == "ping" {
		return Delivery{Outcome: Ignored, Reason: "GitHub's ping starts no run. The address and the secret are right."}, nil
	}
	payload, inputs, err := readPayload(w.Definition, header.Get("Content-Type"), body)
	if err != nil {
		return Delivery{}, err
	}
	hook, data := w.Definition.Triggers.Webhook, step.Data{Now: time.Now(), Trigger: payload, Variables: w.Definition.Variables, Env: t.env}
	if hook.If != nil {
		if holds, notes, err := data.Holds(hook.If); err != nil {
			return Delivery{}, problem.New(problem.Invalid, "triggers.webhook.if can't be worked out for this body: %v.", err)
		} else if !holds {
			reason := strings.Join(append([]string{"The body fails triggers.webhook.if"}, notes...), "; ") + "."
			return Delivery{Outcome: Ignored, Reason: value.Printable(value.Shorten(reason, 1000))}, nil
		}
	}
	launch := engine.Launch{Workflow: w, Inputs: inputs, Trigger: run.TriggerWebhook}
	if id := cmp.Or(header.Get("X-GitHub-Delivery"), header.Get("Idempotency-Key")); id != "" {
		launch.Key = "delivery " + id
	}
	if hook.Key != nil {
		key, err := data.Key(hook.Key)
		if err != nil || key == "" {
			return Delivery{}, problem.New(problem.Invalid, "triggers.webhook.key can't tell this delivery from others: %v.", cmp.Or(err, errors.New("it is empty. Send a body that has a value for it")))
		}
		launch.Key = "key " + key
	}
	if hook.KeepPayload {
		launch.Payload = payload
	}
	id, repeat, err := t.engine.LaunchOnce(ctx, launch)
	if repeat {
		return Delivery{Outcome: Repeated, Run: id, Reason: "It repeats an earlier delivery, so it got that one's run."}, nil
	}
	return Delivery{Outcome: Started, Run: id}, err
}

// provenBody reads a body only if its sender knows the secret, or has to read it to find that out.
func (t *Triggers) provenBody(w catalog.Workflow, r Request) ([]byte, error) {
	if err := listening(w); err != nil {
		return nil, err
	}
	if r.Length > MaxBody {
		return nil, ErrTooLarge
	}
	secret, err := t.catalog.Secret(w.Entry)
	if err != nil {
		return nil, err
	}
	if !w.Definition.Triggers.Webhook.ByToken {
		return signedBody(r, secret)
	}
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	isSecret := func(token string) bool { return hmac.Equal([]byte(strings.TrimSpace(token)), []byte(secret)) }
	if strings.EqualFold(scheme, "Bearer") && isSecret(bearer) || isSecret(r.Header.Get("X-Gitlab-Token")) {
		return readBody(r)
	}
	return nil, problem.New(problem.Unauthorized, "The token is missing or wrong. Send the workflow's current secret as Authorization: Bearer, or as X-Gitlab-Token.")
}

func (t *Triggers) checkUnchanged(ctx context.Context, was catalog.Workflow) error {
	w, err := t.catalog.Workflow(ctx, was.Tenant, was.Name)
	if err != nil {
		return err
	} else if w.SecretFingerprint() != was.SecretFingerprint() {
		return problem.New(problem.Unauthorized, "The secret was rotated while the body was arriving. Send it again with the current one.")
	}
	return listening(w)
}

func listening(w catalog.Workflow) error {
	switch {
	case w.Archived || w.NoLiveVersion:
		return w.CheckRunnable()
	case w.Definition.Triggers.Webhook == nil:
		return problem.New(problem.Conflict, "The workflow %q takes no webhook. Set triggers.webhook.enabled to true.", w.Name)
	case !w.Enabled:
		return problem.New(problem.Conflict, "The workflow %q is disabled. Enable it to take deliveries.", w.Name)
	case !w.HasSecret():
		return problem.New(problem.Conflict, "The workflow %q has no webhook secret. Create one on its Webhook tab.", w.Name)
	}
	return nil
}

func signedBody(r Request, secret string) ([]byte, error) {
	digits, prefixed := strings.CutPrefix(r.Header.Get(signatureHeader), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !prefixed || err != nil {
		return nil, problem.New(problem.Unauthorized,
			"The request is not signed. Send %s: sha256=<the body's HMAC-SHA256, in hex>. For a sender that can't sign, set triggers.webhook.auth to token.", signatureHeader)
	}
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	if mac.Write(body); !hmac.Equal(signature, mac.Sum(nil)) {
		return nil, problem.New(problem.Unauthorized, "The signature doesn't match. Sign the exact bytes of the body with the workflow's current secret.")
	}
	return body, nil
}

func readBody(r Request) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
	switch {
	case err != nil:
		return nil, problem.New(problem.Invalid, "The body did not arrive whole. Send it again.")
	case len(body) > MaxBody:
		return nil, ErrTooLarge
	}
	return body, nil
}

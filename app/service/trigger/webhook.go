package trigger

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
)

// WebhookPrefix is where webhooks are served. The organization, the tenant and the workflow follow it.
const WebhookPrefix = "/api/workflow-webhooks"

// slowBody is how long a body may take to arrive before its workflow is read again. The secret may have been
// rotated meanwhile, or the workflow disabled.
const slowBody = 100 * time.Millisecond

// Address returns the address of a workflow's webhook.
func (t *Triggers) Address(w catalog.Workflow) string {
	return strings.Join([]string{t.url + WebhookPrefix, w.Tenant.Organization, w.Tenant.Name, w.Name}, "/")
}

// Deliver takes a request to a webhook, and adds it to the workflow's log even if it is refused.
// It returns once the request's run, if it has one, is on disk.
func (t *Triggers) Deliver(ctx context.Context, r Request) (catalog.Workflow, Delivery, error) {
	w, err := t.catalog.Workflow(ctx, r.Tenant, r.Workflow)
	if err != nil {
		return catalog.Workflow{}, Delivery{}, err
	}
	entry := loggedDelivery{tenantID: w.Tenant.ID, workflowID: w.ID}
	body, err := t.verifiedBody(ctx, w, r)
	if err != nil {
		t.logRefusal(entry, err)
		return w, Delivery{}, err
	}
	entry.verified = true

	entry.Delivery, err = t.accept(ctx, w, r.Header, body)
	entry.Event = eventName(r.Header)
	if err != nil {
		t.logRefusal(entry, err)
		return w, Delivery{}, err
	}
	t.logDelivery(entry)
	return w, entry.Delivery, nil
}

// verifiedBody returns the body of a request, if the workflow takes deliveries and the sender knows its secret.
func (t *Triggers) verifiedBody(ctx context.Context, w catalog.Workflow, r Request) ([]byte, error) {
	if err := checkTakesDeliveries(w); err != nil {
		return nil, err
	}
	if r.Length > MaxBody {
		return nil, ErrTooLarge
	}
	secret, err := t.catalog.Secret(w.Entry)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	verify := verifierFor(w.Definition.Triggers.Webhook())
	body, err := verify(r, secret)
	if err != nil {
		return nil, err
	}
	if time.Since(began) > slowBody {
		if err := t.checkStillTakesDeliveries(ctx, w); err != nil {
			return nil, err
		}
	}
	return body, nil
}

func checkTakesDeliveries(w catalog.Workflow) error {
	switch {
	case w.Archived || w.NoLiveVersion:
		return w.CheckRunnable()
	case w.Definition.Triggers.Webhook() == nil:
		return problem.New(problem.Conflict, "The workflow %q takes no webhook. Set triggers.webhook.enabled to true.", w.Name)
	case !w.Enabled:
		return problem.New(problem.Conflict, "The workflow %q is disabled. Enable it to take deliveries.", w.Name)
	case !w.HasSecret():
		return problem.New(problem.Conflict, "The workflow %q has no webhook secret. Create one on its Webhook tab.", w.Name)
	}
	return nil
}

// checkStillTakesDeliveries reads a workflow again, and also refuses if its secret has changed.
func (t *Triggers) checkStillTakesDeliveries(ctx context.Context, before catalog.Workflow) error {
	w, err := t.catalog.Workflow(ctx, before.Tenant, before.Name)
	if err != nil {
		return err
	}
	if w.SecretFingerprint() != before.SecretFingerprint() {
		return problem.New(problem.Unauthorized,
			"The secret was rotated while the body was arriving. Send it again with the current one.")
	}
	return checkTakesDeliveries(w)
}

// accept starts the run of a verified delivery, unless it is to be ignored or repeats an earlier one.
func (t *Triggers) accept(ctx context.Context, w catalog.Workflow, header http.Header, body []byte) (Delivery, error) {
	if header.Get("X-GitHub-Event") == "ping" {
		return ignoredDelivery("GitHub's ping starts no run. The address and the secret are right."), nil
	}
	payload, inputs, err := readPayload(w.Definition, header.Get("Content-Type"), body)
	if err != nil {
		return Delivery{}, err
	}
	hook := w.Definition.Triggers.Webhook()
	data := step.Data{Now: time.Now(), Trigger: payload, Variables: w.Definition.Variables, Env: t.env}
	if hook.If != nil {
		holds, notes, err := data.Holds(hook.If)
		if err != nil {
			return Delivery{}, problem.New(problem.Invalid, "triggers.webhook.if can't be worked out for this body: %v.", err)
		}
		if !holds {
			reasons := append([]string{"The body fails triggers.webhook.if"}, notes...)
			return ignoredDelivery(strings.Join(reasons, "; ") + "."), nil
		}
	}
	key, err := deliveryKey(hook, header, data)
	if err != nil {
		return Delivery{}, err
	}

	launch := engine.Launch{Workflow: w, Inputs: inputs, Trigger: run.TriggerWebhook, Key: key}
	if hook.KeepPayload {
		launch.Payload = payload
	}
	start, err := t.engine.LaunchOnce(ctx, launch)
	if err != nil {
		return Delivery{}, err
	}
	d := Delivery{Outcome: Started, Status: http.StatusAccepted, Run: start.ID}
	if start.IsRepeat {
		d.Outcome = Repeated
		d.Reason = "It repeats an earlier delivery, so it got that one's run."
	}
	return d, nil
}

func ignoredDelivery(reason string) Delivery {
	return Delivery{Outcome: Ignored, Status: http.StatusOK, Reason: logReason(reason)}
}

// deliveryKey returns what a repeat of a delivery is recognised by: the webhook's own key if it has one, or else the
// id that the sender gave. It returns "" if there is neither. Keys are stored, so their prefixes never change.
func deliveryKey(hook *workflow.Webhook, header http.Header, data step.Data) (string, error) {
	if hook.Key == nil {
		id := cmp.Or(header.Get("X-GitHub-Delivery"), header.Get("Idempotency-Key"))
		if id == "" {
			return "", nil
		}
		return "delivery " + id, nil
	}
	const refusal = "triggers.webhook.key can't tell this delivery from others: %v."
	key, err := data.Key(hook.Key)
	if err != nil {
		return "", problem.New(problem.Invalid, refusal, err)
	}
	if key == "" {
		return "", problem.New(problem.Invalid, refusal, "it is empty. Send a body that has a value for it")
	}
	return "key " + key, nil
}

// eventName returns what GitHub or GitLab calls the event that a delivery is about.
func eventName(header http.Header) string {
	const maxLength = 60
	name := cmp.Or(header.Get("X-GitHub-Event"), header.Get("X-Gitlab-Event"))
	return value.Printable(value.Shorten(name, maxLength))
}

package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

const (
	// ListenTime is how long an editor waits for a test delivery.
	ListenTime = 5 * time.Minute
	// keepTestDelivery is a little under the day for which a file that no run uses is kept.
	keepTestDelivery = 23*time.Hour + 30*time.Minute
)

// Listener is a person whose editor has asked for the next delivery to a workflow's webhook. The zero value is nobody.
type Listener struct {
	Name  string
	Until time.Time
}

// IsListening reports whether there is a listener whose time has not run out.
func (l Listener) IsListening() bool { return l.Name != "" && time.Now().Before(l.Until) }

// TestDelivery is a request to a webhook that an editor has taken as its sample.
type TestDelivery struct {
	ReceivedAt time.Time
	// Trigger and Request are what templates read by those names.
	Trigger any
	Request *value.Object
	// AdjustedInputs has the inputs that are not simply what Trigger has at their paths, as may be so for a form.
	AdjustedInputs *value.Object
	// HeldRun is nil unless the live version would have started a run.
	HeldRun *HeldRun
	// Run is that run's id once it has been started after all.
	Run uuid.UUID
}

// Inputs returns the inputs that a workflow would take from the delivery.
func (d *TestDelivery) Inputs(def *workflow.Definition) *value.Object {
	inputs := def.InputsFromPayload(d.Trigger)
	for _, in := range def.Inputs {
		if v := d.AdjustedInputs.Get(in.Name); v != nil {
			inputs.Set(in.Name, v)
		} else if slices.Contains(d.AdjustedInputs.Keys(), in.Name) {
			inputs.Delete(in.Name)
		}
	}
	return inputs
}

// HeldRun is what it takes to start the run that a test delivery didn't.
type HeldRun struct {
	Inputs *value.Object
	// Key is what a repeat of the delivery is known by. It may be empty.
	Key string
}

// IsListenable reports whether a test delivery can come for a draft.
func (d *Draft) IsListenable() bool { return d.WhyNotListenable() == nil }

// WhyNotListenable returns the reason for which no test delivery can come for a draft, or nil if one can.
func (d *Draft) WhyNotListenable() error {
	switch {
	case d.Resource.Workflow == nil || d.Resource.Workflow.Triggers.Webhook() == nil:
		return problem.New(problem.Conflict, "The draft takes no webhook. Turn on REST webhook in its settings.")
	case d.Saved.isNew():
		return problem.New(problem.Conflict,
			"A workflow gets its address when it is created. Create it, and then listen for a test delivery.")
	case d.Saved.Archived:
		return archivedError(d.Saved.Name)
	case !d.Saved.HasSecret():
		return problem.New(problem.Conflict, "The webhook has no secret yet. Set up the sender first, on the Webhook tab.")
	}
	isAboutWebhook := func(at problem.Path) bool { return at.HasPrefix("spec", "triggers", "webhook") }
	return d.problemsAt(isAboutWebhook).Err("The webhook's settings have a mistake. Correct it first.")
}

// Listen has the next signed request to a workflow's webhook become the sample of the caller's draft.
func (c *Catalog) Listen(ctx context.Context, caller access.Caller, d *Draft) error {
	if err := d.WhyNotListenable(); err != nil {
		return err
	}
	return c.withTx(ctx, caller, func(w writer) error {
		params := db.StartListeningParams{TenantID: w.tenant.ID, ID: d.ID, Listener: caller.Name, Seconds: ListenTime.Seconds()}
		changed, err := w.queries.StartListening(ctx, params)
		if err != nil {
			return fmt.Errorf("start listening: %w", err)
		}
		if changed > 0 {
			return w.auditResource(ctx, d.Saved, "listen", "For a test delivery")
		}
		current, err := w.get(ctx, d.Kind, d.Saved.Name)
		if err != nil {
			return err
		}
		return problem.New(problem.Conflict, "%s is already listening to this webhook. Try again in a few minutes.",
			current.Listener.Name)
	})
}

// StopListening undoes the caller's Listen, if that still holds.
func (c *Catalog) StopListening(ctx context.Context, caller access.Caller, d *Draft) error {
	err := c.queries.StopListening(ctx, db.StopListeningParams{TenantID: caller.Tenant.ID, ID: d.ID, Listener: caller.Name})
	if err != nil {
		return fmt.Errorf("stop listening: %w", err)
	}
	return nil
}

// TakeTestDelivery stores a delivery for a workflow's listener, and ends the listening. It reports false if that had
// ended already.
func (c *Catalog) TakeTestDelivery(ctx context.Context, w Workflow, delivery TestDelivery) (bool, error) {
	content := value.NewObject("trigger", delivery.Trigger, "request", delivery.Request, "inputs", delivery.AdjustedInputs)
	if held := delivery.HeldRun; held != nil {
		content.Set("heldRun", value.NewObject("inputs", held.Inputs.Without(), "key", held.Key))
	}
	taken, err := c.queries.TakeDraftDelivery(ctx, db.TakeDraftDeliveryParams{
		TenantID:   w.Tenant.ID,
		WorkflowID: w.ID,
		Owner:      w.Listener.Name,
		Content:    string(value.Encode(content)),
	})
	if err != nil {
		return false, fmt.Errorf("store a test delivery: %w", err)
	}
	return taken > 0, nil
}

// TestDelivery returns the delivery that a draft has as its sample, or nil if it has none.
func (c *Catalog) TestDelivery(ctx context.Context, tenant access.Tenant, d *Draft) (*TestDelivery, error) {
	row, err := c.queries.GetDraftDelivery(ctx, db.GetDraftDeliveryParams{TenantID: tenant.ID, WorkflowID: d.ID, Owner: d.owner})
	if db.IsNoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read a test delivery: %w", err)
	}
	content, err := value.JSON(row.Content).Object()
	if err != nil {
		return nil, fmt.Errorf("decode a test delivery: %w", err)
	}
	delivery := &TestDelivery{
		ReceivedAt:     row.ReceivedAt,
		Trigger:        content.Get("trigger"),
		Request:        content.Object("request"),
		AdjustedInputs: content.Object("inputs"),
		Run:            db.IDOrNil(row.RunID),
	}
	if held := content.Object("heldRun"); held != nil {
		delivery.HeldRun = &HeldRun{Inputs: held.Object("inputs"), Key: held.Text("key")}
	}
	return delivery, nil
}

// SetTestDeliveryRun notes that the held run of a draft's test delivery has been started.
func (c *Catalog) SetTestDeliveryRun(ctx context.Context, tenant access.Tenant, d *Draft, delivery *TestDelivery) error {
	err := c.queries.SetDraftDeliveryRun(ctx, db.SetDraftDeliveryRunParams{
		TenantID:   tenant.ID,
		WorkflowID: d.ID,
		Owner:      d.owner,
		ReceivedAt: delivery.ReceivedAt,
		RunID:      &delivery.Run,
	})
	if err != nil {
		return fmt.Errorf("store the run of a test delivery: %w", err)
	}
	return nil
}

// DropTestDelivery deletes a draft's test delivery, so that its sample is a run again.
func (c *Catalog) DropTestDelivery(ctx context.Context, tenant access.Tenant, d *Draft) error {
	params := db.DeleteDraftDeliveryParams{TenantID: tenant.ID, WorkflowID: d.ID, Owner: d.owner}
	if err := c.queries.DeleteDraftDelivery(ctx, params); err != nil {
		return fmt.Errorf("delete a test delivery: %w", err)
	}
	return nil
}

// DeleteOldTestDeliveries deletes those of all tenants that are about a day old.
func (c *Catalog) DeleteOldTestDeliveries(ctx context.Context) error {
	return c.queries.DeleteOldDraftDeliveries(ctx, keepTestDelivery.Seconds())
}

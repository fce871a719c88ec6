package trigger

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/db"
)

// A webhook's log keeps the two kinds of delivery apart, so that strangers can't push the real ones out of it.
const (
	// keptVerified is how many deliveries are kept whose sender knew the secret.
	keptVerified = 100
	// keptUnverified is how many others are kept.
	keptUnverified = 20
)

// Delivery is what is known of a request to a webhook. If its sender didn't know the secret, it holds nothing that
// the request said.
type Delivery struct {
	ID         uuid.UUID
	ReceivedAt time.Time
	Outcome    Outcome
	// Status is the HTTP status of the answer.
	Status int
	// Event is the sender's name for the kind of event.
	Event  string
	Reason string
	// Run is uuid.Nil if there is none.
	Run       uuid.UUID
	RunStatus run.Status
	// Challenge is what the answer has to repeat, so that Slack believes in the address. It is not logged.
	Challenge string
	// held is set if the request waits for a reply.
	held *heldDelivery
}

// loggedDelivery is a delivery on its way into the log.
type loggedDelivery struct {
	Delivery
	tenantID   int64
	workflowID uuid.UUID
	// verified is set if the sender knew the secret.
	verified bool
}

// logRefusal logs a delivery that failed with an error, if that is a refusal.
func (t *Triggers) logRefusal(d loggedDelivery, err error) {
	refusal := asRefusal(err)
	if refusal == nil {
		return
	}
	d.Outcome = Refused
	d.Status = int(refusal.Code)
	d.Reason = refusalReason(err)
	t.logDelivery(d)
}

// logDelivery adds to a webhook's log. A failure doesn't fail the request: its run is on disk, and a sender that
// heard of an error would send it again.
func (t *Triggers) logDelivery(d loggedDelivery) {
	d.ID = db.NewID()
	db.LogFailure("log a delivery", t.deliveries.Submit(context.Background(), d, 0))
}

// insertDeliveries writes one batch, and deletes the oldest deliveries of the same workflows.
func (t *Triggers) insertDeliveries(ctx context.Context, deliveries []loggedDelivery) error {
	var rows db.InsertDeliveriesParams
	for _, d := range deliveries {
		db.Push(&rows.WorkflowIds, d.workflowID)
		db.Push(&rows.Proven, d.verified)
		db.Push(&rows.Ids, d.ID)
		db.Push(&rows.TenantIds, d.tenantID)
		db.Push(&rows.Outcomes, string(d.Outcome))
		db.Push(&rows.Statuses, d.Status)
		db.Push(&rows.RunIds, d.Run)
		db.Push(&rows.Events, d.Event)
		db.Push(&rows.Reasons, d.Reason)
	}
	if err := t.queries.InsertDeliveries(ctx, rows); err != nil {
		return fmt.Errorf("insert deliveries: %w", err)
	}
	// If this fails, the next delivery trims what is left.
	err := t.queries.TrimDeliveries(ctx, db.TrimDeliveriesParams{
		WorkflowIds:  rows.WorkflowIds,
		Proven:       rows.Proven,
		KeptProven:   keptVerified,
		KeptUnproven: keptUnverified,
	})
	db.LogFailure("trim the log of deliveries", err)
	return nil
}

// Deliveries returns a page of a webhook's log, newest first.
func (t *Triggers) Deliveries(ctx context.Context, w catalog.Workflow, page paging.Request) (paging.Page[Delivery], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Delivery]{}, err
	}
	params := db.ListDeliveriesParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Before: before, Count: page.Fetch()}
	rows, err := t.queries.ListDeliveries(ctx, params)
	if err != nil {
		return paging.Page[Delivery]{}, fmt.Errorf("list deliveries: %w", err)
	}
	deliveries := make([]Delivery, len(rows))
	for i, row := range rows {
		deliveries[i] = Delivery{
			ID:         row.ID,
			ReceivedAt: row.ReceivedAt,
			Outcome:    Outcome(row.Outcome),
			Status:     row.Status,
			Event:      row.Event,
			Reason:     row.Reason,
			Run:        db.IDOrNil(row.RunID),
			RunStatus:  run.Status(row.RunStatus),
		}
	}
	return paging.Cut(page, deliveries, func(d Delivery) any { return d.ID }), nil
}

package trigger

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/paging"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/db"
)

// A webhook's log keeps so many deliveries whose sender knew the secret, and so many others.
const keptProven, keptUnproven = 100, 20

// Outcome is what came of a delivery or a tick.
type Outcome string

// The outcomes. A delivery may be repeated or ignored, and a tick skipped or missed.
const (
	Started  Outcome = "started"
	Refused  Outcome = "refused"
	Repeated Outcome = "repeated"
	Ignored  Outcome = "ignored"
	Skipped  Outcome = "skipped"
	Missed   Outcome = "missed"
)

func (o Outcome) status() int {
	if o == Ignored {
		return http.StatusOK
	}
	return http.StatusAccepted
}

// Delivery is what is known of a request to a webhook. Of a stranger's, it has nothing that the request said.
type Delivery struct {
	ID         uuid.UUID
	ReceivedAt time.Time
	Outcome    Outcome
	// Status is that of the answer.
	Status int
	// Event is the sender's name for the kind of event.
	Event, Reason string
	// Run is uuid.Nil if there is none.
	Run       uuid.UUID
	RunStatus run.Status
}

type logged struct {
	Delivery
	tenantID   int64
	workflowID uuid.UUID
	proven     bool
}

// note doesn't fail the request: its run is on disk, and a sender that heard of an error would send it again.
func (t *Triggers) note(d logged) {
	d.ID = db.NewID()
	db.LogFailure("log a delivery", t.deliveries.Submit(context.Background(), d, 0))
}

func (t *Triggers) log(ctx context.Context, deliveries []logged) error {
	var rows db.InsertDeliveriesParams
	for _, d := range deliveries {
		db.Push(&rows.WorkflowIds, d.workflowID)
		db.Push(&rows.Proven, d.proven)
		db.Push(&rows.Ids, d.ID)
		db.Push(&rows.TenantIds, d.tenantID)
		db.Push(&rows.Outcomes, string(d.Outcome))
		db.Push(&rows.Statuses, d.Status)
		db.Push(&rows.RunIds, d.Run)
		db.Push(&rows.Events, d.Event)
		db.Push(&rows.Reasons, d.Reason)
	}
	if err := t.queries.InsertDeliveries(ctx, rows); err != nil {
		return err
	}
	// What a failure leaves, the next delivery trims.
	trim := db.TrimDeliveriesParams{WorkflowIds: rows.WorkflowIds, Proven: rows.Proven, KeptProven: keptProven, KeptUnproven: keptUnproven}
	db.LogFailure("trim the log of deliveries", t.queries.TrimDeliveries(ctx, trim))
	return nil
}

// Deliveries returns a page of a workflow's latest.
func (t *Triggers) Deliveries(ctx context.Context, w catalog.Workflow, page paging.Request) (paging.Page[Delivery], error) {
	before, err := page.BeforeID()
	if err != nil {
		return paging.Page[Delivery]{}, err
	}
	rows, err := t.queries.ListDeliveries(ctx, db.ListDeliveriesParams{TenantID: w.Tenant.ID, WorkflowID: w.ID, Before: before, Count: page.Fetch()})
	deliveries := make([]Delivery, len(rows))
	for i, row := range rows {
		deliveries[i] = Delivery{row.ID, row.ReceivedAt, Outcome(row.Outcome), row.Status, row.Event, row.Reason, *cmp.Or(row.RunID, &uuid.Nil), run.Status(row.RunStatus)}
	}
	return paging.Cut(page, deliveries, func(d Delivery) any { return d.ID }), err
}

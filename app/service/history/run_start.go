package history

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
)

// Start is a run as the transaction that created it left it.
type Start struct {
	ID uuid.UUID
	// IsRepeat is set if an earlier request has started the run. Only ID is known then.
	IsRepeat bool

	Workflow  catalog.Workflow
	Trigger   run.Trigger
	StartedBy string
	StartedAt time.Time
	Inputs    value.JSON
	Meta      run.Meta
	State     run.State
}

// ViewStart is View for a run that has just been started. It mostly needs no query.
func (h *History) ViewStart(ctx context.Context, caller access.Caller, start Start, detail Detail) (RunView, error) {
	state := start.State
	if start.IsRepeat || state.Status != run.Running || len(state.Open) != state.Visits {
		return h.View(ctx, caller, start.ID, detail)
	}
	w := start.Workflow
	r := &Run{
		Summary: Summary{
			ID:            start.ID,
			WorkflowID:    w.ID,
			Workflow:      w.Name,
			WorkflowTitle: cmp.Or(w.Title, w.Name),
			Version:       w.Version,
			Status:        state.Status,
			Trigger:       start.Trigger,
			StartedBy:     start.StartedBy,
			StartedAt:     start.StartedAt.Local(), // As a time from the database is.
			Meta:          start.Meta,
		},
		Definition: w.Definition,
		VisitCount: state.Visits,
		Inputs:     start.Inputs,
	}
	for _, v := range state.Open {
		r.Visits = append(r.Visits, openVisit(v))
	}
	return RunView{Run: r, Callbacks: h.callbackAddresses(caller, r)}, nil
}

package history

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

const (
	// inlineData is the size up to which a run's inputs and result come with its row, before memory is taken for them.
	inlineData = 256 << 10
	// inlineOutputs is about how much of a run's outputs comes with the list of its visits.
	inlineOutputs = 2 << 20
)

// inlineOutput returns the size up to which an output comes with the list, for a run that has made so many visits.
func inlineOutput(visits int) int {
	return min(max(inlineOutputs/max(visits, 1), SmallValue), inlineData)
}

// Output returns a visit's output. If that is still unread, it takes memory for it and reads it.
func (h *History) Output(ctx context.Context, tenant access.Tenant, id uuid.UUID, v Visit) (value.JSON, error) {
	stored, err := h.outputAsStored(ctx, tenant, id, v)
	if err != nil {
		return "", err
	}
	if run.OutputBytes(stored) == v.UnreadBytes { // The memory has been taken.
		return h.expand(ctx, tenant, stored)
	}
	return h.Expand(ctx, tenant, stored)
}

func (h *History) outputAsStored(ctx context.Context, tenant access.Tenant, id uuid.UUID, v Visit) (value.JSON, error) {
	if v.UnreadBytes == 0 {
		return v.Output, nil
	}
	if err := memory.TakeForText(ctx, v.UnreadBytes); err != nil {
		return "", err
	}
	output, err := h.queries.VisitOutput(ctx, db.VisitOutputParams{TenantID: tenant.ID, RunID: id, Number: v.Number})
	if err != nil {
		return "", fmt.Errorf("read the output of visit %d of run %s: %w", v.Number, id, err)
	}
	return secret.Hide(value.JSON(output)), nil
}

// ReadLargeOutputs fills in the outputs that did not come with the list of visits.
func (h *History) ReadLargeOutputs(ctx context.Context, tenant access.Tenant, r *Run, detail Detail) error {
	read := h.Output
	if detail.KeepRefs {
		read = h.outputAsStored
	}
	for i, v := range r.Visits {
		output, err := read(ctx, tenant, r.ID, v)
		if err != nil {
			return err
		}
		r.Visits[i].Output = output
		r.Visits[i].UnreadBytes = 0
	}
	return nil
}

// UnreadBytes is the size of the outputs that Detail.LeaveLarge has left unread.
func (r *Run) UnreadBytes() int {
	total := 0
	for _, v := range r.Visits {
		total += v.UnreadBytes
	}
	return total
}

package engine

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/db"
)

// Summaries reads the tenant's runs among some ids, in no particular order.
func (e *Engine) Summaries(ctx context.Context, tenant access.Tenant, ids []uuid.UUID) ([]Summary, error) {
	rows, err := e.reads.RunsByID(ctx, db.RunsByIDParams{TenantID: tenant.ID, Ids: ids})
	if err != nil {
		return nil, fmt.Errorf("read runs: %w", err)
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		summaries[i], _, err = summarize(db.GetRunRow(row))
		if err != nil {
			return nil, fmt.Errorf("decode run %s: %w", row.ID, err)
		}
	}
	return summaries, nil
}

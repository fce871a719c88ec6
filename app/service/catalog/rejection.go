package catalog

import (
	"context"
	"fmt"

	"millrace/app/core/access"
	"millrace/db"
)

const maxRejections = 20

// Rejection is a version that an admin has rejected, and that is still its resource's latest.
type Rejection struct {
	Kind, Name, Title      string
	Number                 int
	ReviewedBy, ReviewNote string
}

// Rejections lists the latest of those that the caller saved.
func (c *Catalog) Rejections(ctx context.Context, caller access.Caller) ([]Rejection, error) {
	params := db.RejectedVersionsParams{TenantID: caller.Tenant.ID, Person: caller.Person(), Count: maxRejections}
	rows, err := c.queries.RejectedVersions(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("list rejected versions: %w", err)
	}
	all := make([]Rejection, len(rows))
	for i, row := range rows {
		all[i] = Rejection(row)
	}
	return all, nil
}

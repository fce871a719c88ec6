package catalog

import (
	"context"
	"fmt"
	"time"

	"millrace/app/core/access"
	"millrace/db"
)

const maxRejections = 20

// Submission is a version that waits for review.
type Submission struct {
	Kind, Name, Title string
	Number            int
	CreatedBy         string
	CreatedAt         time.Time
}

// Submissions lists a tenant's versions that wait for review, newest first.
func (c *Catalog) Submissions(ctx context.Context, tenant access.Tenant) ([]Submission, error) {
	rows, err := c.queries.PendingVersions(ctx, tenant.ID)
	if err != nil {
		return nil, fmt.Errorf("list pending versions: %w", err)
	}
	all := make([]Submission, len(rows))
	for i, row := range rows {
		all[i] = Submission(row)
	}
	return all, nil
}

// Rejection is a version that an admin has rejected, and that is still its resource's latest.
type Rejection struct {
	Kind, Name, Title      string
	Number                 int
	ReviewedBy, ReviewNote string
}

// Rejections lists the most recent rejected versions that the caller saved.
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

package trigger

import (
	"context"
	"fmt"
	"time"

	"millrace/app/adapter/step"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/db"
)

// fetch makes the request of a workflow's poll, under the same rules as a step's.
// A failure is the poll's to show. An error means that the poll should be made again.
func (t *Triggers) fetch(ctx context.Context, w catalog.Workflow, now time.Time) ([]step.PollItem, *run.Failure, error) {
	poll := w.Definition.Triggers.Poll
	secrets, err := t.catalog.OpenSecrets(ctx, w.Tenant.ID, poll.Request.Reads.Secrets)
	if err != nil && (db.IsTransient(err) || ctx.Err() != nil) {
		return nil, nil, fmt.Errorf("read the poll's secrets: %w", err)
	}
	if err != nil {
		db.LogFailure("read the secrets of a poll", err)
		return nil, &run.Failure{Message: "its secrets could not be read; set them again"}, nil
	}
	attempt := step.Attempt{
		Step:   poll.Request,
		Key:    db.NewID().String(),
		Client: t.client,
		Lookup: t.catalog.Lookup(w.Tenant),
		Data:   step.Data{Now: now, Variables: w.Definition.Variables, Env: t.env, Secrets: secrets},
	}
	items, failure := attempt.Poll(ctx, poll)
	return items, failure, ctx.Err()
}

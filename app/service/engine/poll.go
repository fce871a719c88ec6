package engine

import (
	"context"
	"time"

	"millrace/app/adapter/step"
	"millrace/app/core/run"
	"millrace/app/service/catalog"
	"millrace/db"
)

// Fetch makes the request of a workflow's poll, under the same rules as a step's.
func (e *Engine) Fetch(ctx context.Context, w catalog.Workflow, now time.Time) ([]step.Item, *run.Failure, error) {
	poll := w.Definition.Triggers.Poll
	secrets, err := e.Catalog.OpenSecrets(ctx, w.Tenant.ID, poll.Request.Reads.Secrets)
	if err != nil && !db.IsTransient(err) && ctx.Err() == nil {
		db.LogFailure("read the secrets of a poll", err)
		return nil, &run.Failure{Message: "its secrets could not be read; set them again"}, nil
	} else if err != nil {
		return nil, nil, err
	}
	items, failure := step.Attempt{
		Step: poll.Request, Key: db.NewID().String(), Client: e.Client, Lookup: e.lookup(w.Tenant.ID, time.Time{}, nil),
		Data: step.Data{Now: now, Variables: w.Definition.Variables, Env: e.Env, Secrets: secrets},
	}.Poll(ctx, poll)
	return items, failure, ctx.Err()
}

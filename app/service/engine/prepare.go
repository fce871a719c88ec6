package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// prepare gathers what an executor may use. Of the run's data, it reads only what the templates name.
// It also returns where the same work is in the runs that this one retries. The attempt's Key is the work's own.
func (j *job) prepare(ctx context.Context, reads workflow.Reads) (a step.Attempt, earlier []run.Earlier, err error) {
	id := j.RunID.String()
	a = step.Attempt{
		Step: j.step, Client: j.Client, Models: j.Models, MayStartPrograms: j.MayStartPrograms,
		Data:   step.Data{RunID: id, Workflow: j.workflow, URL: j.URL + "/runs/" + id, Now: j.began, Variables: j.def.Variables, Env: j.Env, Part: j.task.Part},
		Lookup: j.lookup(j.row.TenantID, j.visit.Began, j.lineage.Test),
		Session: func(ctx context.Context) ([]step.Exchange, error) {
			return patiently(ctx, func() ([]step.Exchange, error) { return j.session(ctx) })
		},
	}
	a.Vault = secret.Vault{Key: j.Catalog.Key(), Owner: fmt.Appendf(nil, "output %d", j.row.TenantID)}
	a.Starters, a.Callback, a.Data.Callbacks = j.lineage.Starters, j.callback, j.callbackAddresses(j.lineage.origin(j.RunID), reads.Callbacks)
	a.Data = j.cue.withStandIns(a.Data, j.def)
	if a.Data.Steps, err = j.records(ctx, j.row.TenantID, j.RunID, j.def, distinct(slices.Concat(reads.Steps, reads.Guarded))); err != nil {
		return a, nil, err
	}
	for i, r := range a.Data.Steps {
		if r.Hidden != nil || j.lineage.Earlier != nil || j.lineage.Test != nil {
			// More may be sealed than the paths say, as in an output that was kept from another version.
			a.Data.Steps[i].Hidden = append(a.Data.Steps[i].Hidden, secret.SealedPaths(r.Output)...)
		}
	}
	if len(reads.Secrets) > 0 {
		a.Data.Secrets, err = j.Catalog.OpenSecrets(ctx, j.row.TenantID, reads.Secrets)
	}
	if reads.Inputs && err == nil {
		a.Data.Inputs, err = j.runData(ctx, "inputs", func(row db.RunDataRow) string { return row.Inputs })
	}
	if reads.Trigger && err == nil {
		a.Data.Trigger, err = j.runData(ctx, "payload", func(row db.RunDataRow) string { return row.Payload })
	}
	if reads.State && err == nil {
		a.Data.State, err = j.stateRead(ctx)
	}
	if j.task.Round > 1 && err == nil {
		a.Data.Last, err = j.roundOutput(ctx, j.task.Round-1)
	}
	if j.task.Item == 0 || err != nil {
		a.Key = workKey(j.visitKey(), j.place())
		return a, j.visit.Earlier, err
	}
	item, err := j.reads.GetItem(ctx, db.GetItemParams{TenantID: j.row.TenantID, RunID: j.RunID, Visit: j.Visit, Item: j.task.Item})
	if err = cmp.Or(err, decode(item.Earlier, &earlier)); err == nil {
		a.Data.Item, err = value.JSON(item.Value).Value()
	}
	a.Key = workKey(item.Key, j.place())
	return a, earlier, err
}

func (j *job) runData(ctx context.Context, kind string, column func(db.RunDataRow) string) (any, error) {
	if j.row.Inputs != "" {
		return value.JSON(column(db.RunDataRow{Inputs: j.row.Inputs, Payload: j.row.Payload})).Value()
	}
	return j.cached(ctx, valueKey{run: j.RunID, kind: kind}, func(ctx context.Context) (string, error) {
		row, err := j.reads.RunData(ctx, db.RunDataParams{TenantID: j.row.TenantID, ID: j.RunID})
		return column(row), err
	}, value.JSON.Value)
}

func (j *job) roundOutput(ctx context.Context, round int) (any, error) {
	output, err := j.completedPart(ctx, j.RunID, j.Visit, run.Part{Item: j.task.Item, Round: round})
	if err != nil {
		return nil, err
	}
	defer value.AcquireParseSlot(len(output))()
	return output.Value()
}

// session also looks in the earlier runs, since a step that was kept said its part there, and in those of a chat.
func (j *job) session(ctx context.Context) ([]step.Exchange, error) {
	rows, err := j.reads.CompletedExchanges(ctx, db.CompletedExchangesParams{
		TenantID: j.row.TenantID, RunID: j.RunID, Visit: j.Visit, RunIds: slices.Concat([]uuid.UUID{j.RunID}, j.lineage.Earlier, j.lineage.Chat), StepIds: j.def.SessionSteps(),
	})
	exchanges := make([]step.Exchange, len(rows))
	for i, row := range rows {
		input, inputErr := value.JSON(row.Input).Object()
		output, outputErr := value.JSON(row.Output).Object()
		exchanges[i], err = step.Exchange{Input: input, Output: output}, errors.Join(err, inputErr, outputErr)
	}
	return exchanges, err
}

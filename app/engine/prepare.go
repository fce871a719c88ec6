package engine

import (
	"context"
	"errors"
	"fmt"

	"millrace/app/resource"
	"millrace/app/run"
	"millrace/app/step"
	"millrace/app/value"
	"millrace/app/workflow"
	"millrace/db"
)

// prepare gathers what an executor may use. Of the run's data, it reads only what the step's templates name.
func (e *Engine) prepare(ctx context.Context, c *claim) (step.Attempt, error) {
	return patiently(ctx, func() (step.Attempt, error) {
		version, err := e.Catalog.Version(ctx, c.tenantID, c.versionID)
		if err != nil {
			return step.Attempt{}, err
		}
		if version.Broken != nil {
			return step.Attempt{}, version.Broken
		}
		id, s := c.Run.String(), version.Workflow.Step(c.step)
		attempt := step.Attempt{
			Step: s, Key: fmt.Sprintf("%s-%d", id, c.Visit), Client: e.Client,
			Data: step.Data{RunID: id, Workflow: version.Name, URL: e.URL + "/runs/" + id},
			Lookup: func(ctx context.Context, kind, name string) (resource.Stored, error) {
				return patiently(ctx, func() (resource.Stored, error) { return e.Catalog.Resolve(ctx, c.tenantID, kind, name) })
			},
			Session: func(ctx context.Context) ([]step.Exchange, error) {
				return patiently(ctx, func() ([]step.Exchange, error) { return e.session(ctx, c, version.Workflow) })
			},
		}
		if s.Reads.Inputs {
			attempt.Data.Inputs, err = e.inputs(ctx, c)
		}
		if len(s.Reads.Steps) > 0 && err == nil {
			attempt.Data.Steps, err = e.records(ctx, c, s.Reads.Steps)
		}
		return attempt, err
	})
}

func (e *Engine) inputs(ctx context.Context, c *claim) (*value.Object, error) {
	text, err := e.reads.RunInputs(ctx, db.RunInputsParams{TenantID: c.tenantID, ID: c.Run})
	if err != nil {
		return nil, err
	}
	return value.JSON(text).Object()
}

func (e *Engine) records(ctx context.Context, c *claim, steps []string) ([]step.Record, error) {
	rows, err := e.reads.LatestVisits(ctx, db.LatestVisitsParams{TenantID: c.tenantID, RunID: c.Run, StepIds: steps})
	records := make([]step.Record, len(rows))
	for i, row := range rows {
		output, decodeErr := value.JSON(row.Output).Value()
		records[i], err = step.Record{Step: row.StepID, Status: run.Status(row.Status), Output: output, Error: row.Error}, errors.Join(err, decodeErr)
	}
	return records, err
}

func (e *Engine) session(ctx context.Context, c *claim, def *workflow.Definition) ([]step.Exchange, error) {
	rows, err := e.reads.CompletedExchanges(ctx, db.CompletedExchangesParams{TenantID: c.tenantID, RunID: c.Run, StepIds: def.SessionSteps()})
	exchanges := make([]step.Exchange, len(rows))
	for i, row := range rows {
		input, inputErr := value.JSON(row.Input).Object()
		output, outputErr := value.JSON(row.Output).Object()
		exchanges[i], err = step.Exchange{Input: input, Output: output}, errors.Join(err, inputErr, outputErr)
	}
	return exchanges, err
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// dbosApp has the workflows of the race. DBOS is a library, so it runs in this process and is called directly.
// Each workflow takes the address that its steps call.
type dbosApp struct {
	context dbos.Context
	client  *http.Client
}

// startDBOS launches DBOS with its default settings.
func startDBOS(databaseURL string) (*dbosApp, error) {
	config := dbos.Config{AppName: "bench", DatabaseURL: databaseURL, Logger: slog.New(slog.DiscardHandler)}
	ctx, err := dbos.NewContext(context.Background(), config)
	if err != nil {
		return nil, fmt.Errorf("set up DBOS: %w", err)
	}
	d := &dbosApp{context: ctx, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: fanOut}}}
	dbos.RegisterWorkflow(ctx, d.chain)
	dbos.RegisterWorkflow(ctx, d.fanOut)
	dbos.RegisterWorkflow(ctx, d.parent)
	dbos.RegisterWorkflow(ctx, d.child)
	if err := dbos.Launch(ctx); err != nil {
		return nil, fmt.Errorf("launch DBOS: %w", err)
	}
	return d, nil
}

func (d *dbosApp) close() error {
	return dbos.Shutdown(d.context, time.Minute)
}

// chain returns the output of its last step.
func (d *dbosApp) chain(ctx dbos.Context, url string) (any, error) {
	var last object
	for range chainLength {
		output, err := dbos.RunAsStep(ctx, d.get(url))
		if err != nil {
			return nil, err
		}
		last = output
	}
	return last, nil
}

// fanOut starts all of its steps at once, and returns their outputs.
func (d *dbosApp) fanOut(ctx dbos.Context, url string) (any, error) {
	steps := make([]<-chan dbos.StepOutcome[object], fanOut)
	for i := range steps {
		step, err := dbos.Go(ctx, d.get(url))
		if err != nil {
			return nil, err
		}
		steps[i] = step
	}
	outputs := make([]object, len(steps))
	for i, step := range steps {
		outcome := <-step
		if outcome.Err != nil {
			return nil, outcome.Err
		}
		outputs[i] = outcome.Result
	}
	return outputs, nil
}

// parent starts all of its children at once, and returns their results.
func (d *dbosApp) parent(ctx dbos.Context, url string) (any, error) {
	children := make([]dbos.WorkflowHandle[any], fanOut)
	for i := range children {
		child, err := dbos.RunWorkflow(ctx, d.child, url)
		if err != nil {
			return nil, err
		}
		children[i] = child
	}
	results := make([]any, len(children))
	for i, child := range children {
		result, err := child.GetResult()
		if err != nil {
			return nil, err
		}
		results[i] = result
	}
	return results, nil
}

func (d *dbosApp) child(ctx dbos.Context, url string) (any, error) {
	return dbos.RunAsStep(ctx, d.get(url))
}

// get is a step that records a reply's status and body. Millrace also records the request and the reply's headers.
func (d *dbosApp) get(url string) dbos.Step[object] {
	return func(context.Context) (object, error) {
		response, err := d.client.Get(url)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, err
		}
		return object{"status": response.StatusCode, "body": json.RawMessage(text)}, nil
	}
}

func (d *dbosApp) runner(workflow dbos.Workflow[string, any], url string) runner {
	return func() error {
		handle, err := dbos.RunWorkflow(d.context, workflow, url)
		if err != nil {
			return err
		}
		_, err = handle.GetResult()
		return err
	}
}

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

// dbosApp has the chain as a DBOS workflow. DBOS is a library, so it runs in this process and is called directly.
type dbosApp struct {
	server  *server
	context dbos.Context
	client  *http.Client
	peerURL string
}

// startDBOS launches DBOS with its default settings, in a new database of the server's PostgreSQL.
func startDBOS(s *server, p *peer) (*dbosApp, error) {
	if err := s.exec("CREATE DATABASE dbos"); err != nil {
		return nil, fmt.Errorf("create the database for DBOS: %w", err)
	}
	databaseURL, err := s.databaseURL("dbos")
	if err != nil {
		return nil, err
	}
	config := dbos.Config{AppName: "bench", DatabaseURL: databaseURL, Logger: slog.New(slog.DiscardHandler)}
	ctx, err := dbos.NewContext(context.Background(), config)
	if err != nil {
		return nil, fmt.Errorf("set up DBOS: %w", err)
	}
	d := &dbosApp{
		server:  s,
		context: ctx,
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * inFlight}},
		peerURL: p.URL + "/ok",
	}
	dbos.RegisterWorkflow(ctx, d.chain)
	if err := dbos.Launch(ctx); err != nil {
		return nil, fmt.Errorf("launch DBOS: %w", err)
	}
	return d, nil
}

// close shuts DBOS down and drops its database.
func (d *dbosApp) close() error {
	if err := dbos.Shutdown(d.context, time.Minute); err != nil {
		return fmt.Errorf("shut down DBOS: %w", err)
	}
	return d.server.exec("DROP DATABASE dbos WITH (FORCE)")
}

// chain is the workflow. It returns the output of its last step.
func (d *dbosApp) chain(ctx dbos.Context, _ string) (object, error) {
	var last object
	for range chainLength {
		output, err := dbos.RunAsStep(ctx, d.step)
		if err != nil {
			return nil, err
		}
		last = output
	}
	return last, nil
}

// step records the reply's status and body. Millrace also records the request and the reply's headers.
func (d *dbosApp) step(context.Context) (object, error) {
	response, err := d.client.Get(d.peerURL)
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

// run is the chainRunner for DBOS.
func (d *dbosApp) run() error {
	handle, err := dbos.RunWorkflow(d.context, d.chain, "")
	if err != nil {
		return err
	}
	_, err = handle.GetResult()
	return err
}

package main

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// rival is the same chain as a DBOS workflow. DBOS is a library, so it runs in this process, and is called directly.
type rival struct {
	context dbos.Context
	client  *http.Client
	url     string
}

// newRival gives DBOS, with its default settings, a database beside the server's.
func newRival(s *server, p *peer) (*rival, error) {
	err := s.exec("CREATE DATABASE dbos")
	if err != nil {
		return nil, err
	}
	r := &rival{url: p.URL + "/ok", client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * inFlight}}}
	config := dbos.Config{AppName: "bench", DatabaseURL: s.databaseURL("dbos"), Logger: slog.New(slog.DiscardHandler)}
	if r.context, err = dbos.NewContext(context.Background(), config); err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(r.context, r.chain)
	return r, dbos.Launch(r.context)
}

func (r *rival) chain(ctx dbos.Context, _ string) (last object, err error) {
	for i := 0; i < chainLength && err == nil; i++ {
		last, err = dbos.RunAsStep(ctx, r.step)
	}
	return last, err
}

// step records the reply's status and body. Millrace also records the request and the reply's headers.
func (r *rival) step(context.Context) (object, error) {
	response, err := r.client.Get(r.url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return object{"status": response.StatusCode, "body": json.RawMessage(text)}, err
}

func (r *rival) run() error {
	handle, err := dbos.RunWorkflow(r.context, r.chain, "")
	if err == nil {
		_, err = handle.GetResult()
	}
	return err
}

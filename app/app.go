// Package app wires Millrace together, and starts and stops it in order. The
// commands and the end-to-end tests all come through here.
package app

import (
	"context"
	"io"
	"slices"
	"time"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/background"
	"millrace/app/adapter/callback"
	"millrace/app/service/history"
	"millrace/app/service/queue"
	"millrace/app/service/testrun"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/core/workflow"
	"millrace/app/service/account"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/evaluation"
	"millrace/app/service/live"
	"millrace/app/service/trigger"
	"millrace/db/embedded"
)

// drain fits within the 30 s that most supervisors allow between SIGTERM and SIGKILL.
const drain = 20 * time.Second

// App is a running Millrace, with or without its HTTP server.
type App struct {
	Accounts    *account.Accounts
	Catalog     *catalog.Catalog
	Engine      *engine.Engine
	History     *history.History
	Tests       *testrun.Tests
	Triggers    *trigger.Triggers
	Evaluations *evaluation.Evaluations
	Hub         *live.Hub

	pool      *pgxpool.Pool
	queue     *queue.Queue
	agents    agent.Standalone
	callbacks callback.Addresses
	// loops stop after the engine has, and before the pools close.
	loops   *background.Group
	closers []func()
}

// Close drains the engine, and releases everything in the reverse order of its taking.
func (a *App) Close() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	a.closers = nil
}

func (a *App) onClose(closer func()) { a.closers = append(a.closers, closer) }

// OpenTemporary starts an engine on a database of its own, which Close removes. No schedule or poll fires there.
// If nobodyToAsk is set, approvals fail with that message. If inPlace is, commands run unconfined in that folder.
func OpenTemporary(ctx context.Context, settings RunSettings, progress io.Writer, nobodyToAsk, inPlace string) (*App, error) {
	outside, err := settings.outside()
	if err != nil {
		return nil, err
	}
	folder, err := embedded.ClaimTemporary()
	if err != nil {
		return nil, err
	}
	a, s := &App{}, Settings{StoreSettings: StoreSettings{DataDir: folder.Path()}, AllowCommands: true, Runners: []string{workflow.Sandbox, workflow.Offline, workflow.Host}, RunSettings: settings}
	outside.inPlace, outside.echo = inPlace, progress
	a.onClose(folder.Release)
	if s.DatabaseURL, err = a.startPostgres(ctx, folder, progress); err == nil {
		err = a.open(ctx, s, outside, nobodyToAsk)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *App) startPostgres(ctx context.Context, folder *embedded.Folder, progress io.Writer) (url string, err error) {
	server, err := folder.Start(ctx, embedded.Options{Progress: progress})
	if err != nil {
		return "", err
	}
	a.onClose(server.Stop)
	return server.URL(), nil
}

// Package app wires Millrace together, and starts and stops it in order. The
// commands and the end-to-end tests all come through here.
package app

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"millrace/app/adapter/panics"
	"millrace/app/adapter/workspace"
	"millrace/app/core/workflow"
	"millrace/app/service/account"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/evaluation"
	"millrace/app/service/live"
	"millrace/app/service/trigger"
	"millrace/db"
	"millrace/db/embedded"
)

// drain fits within the 30 s that most supervisors allow between SIGTERM and SIGKILL.
const drain = 20 * time.Second

// App is a running Millrace, with or without its HTTP server.
type App struct {
	Accounts    *account.Accounts
	Catalog     *catalog.Catalog
	Engine      *engine.Engine
	Triggers    *trigger.Triggers
	Evaluations *evaluation.Evaluations
	Hub         *live.Hub

	pool    *pgxpool.Pool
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

// open starts the services. By now the settings have their database, data folder and address.
func (a *App) open(ctx context.Context, s Settings, outside outside, nobodyToAsk string) (err error) {
	if a.pool, err = a.openPool(ctx, s.DatabaseURL, nil); err != nil {
		return err
	}
	writePool, err := a.openPool(ctx, s.DatabaseURL, db.PlanOnce)
	if err != nil {
		return err
	}
	if err := db.Migrate(ctx, a.pool); err != nil {
		return err
	}
	key, err := loadKey(ctx, db.New(a.pool), s)
	if err != nil {
		return err
	}
	a.Catalog, a.Hub = catalog.New(a.pool, key, s.EnvNames()), live.NewHub()
	if a.Accounts, err = account.New(ctx, a.pool, account.Config{AdminToken: s.AdminToken, URL: s.URL, SSO: outside.sso, Hub: a.Hub}); err != nil {
		return err
	}
	a.background(func(ctx context.Context) { a.Hub.Listen(ctx, a.pool.Config().ConnConfig) })
	host := &workspace.Host{
		DataDir: s.DataDir, AllowCommands: s.AllowCommands, Runners: s.Runners, Client: outside.client, InPlace: outside.inPlace, Echo: outside.echo,
		ClosedPorts: []int{5432, int(a.pool.Config().ConnConfig.Port)},
	}
	host.Prepare()
	a.Engine = engine.New(engine.Config{
		Pool: a.pool, WritePool: writePool, Catalog: a.Catalog, Hub: a.Hub, URL: s.URL, Env: s.env(), DrainTimeout: drain, Retention: time.Duration(s.Retention), NobodyToAsk: nobodyToAsk,
		Client: outside.client, Models: outside.models, Host: host, MayStartPrograms: slices.Contains(s.Runners, workflow.Host),
	})
	a.Triggers = trigger.New(a.pool, a.Engine)
	a.Evaluations = evaluation.New(a.pool, a.Engine)
	listeners := map[engine.AlarmKind]engine.Listener{engine.TickAlarm: a.Triggers.Ring, engine.PollAlarm: a.Triggers.Ring, engine.VerdictAlarm: a.Evaluations.Decide}
	if err = a.Engine.Start(ctx, listeners); err == nil {
		a.onClose(a.Engine.Stop)
	}
	return err
}

func (a *App) openPool(ctx context.Context, url string, more db.Settings) (*pgxpool.Pool, error) {
	pool, err := db.Open(ctx, url, more)
	if err == nil {
		a.onClose(pool.Close)
	}
	return pool, err
}

// background runs a loop until Close.
func (a *App) background(loop func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { panics.Restart(ctx, "a background loop", func() { loop(ctx) }) })
	a.onClose(func() {
		cancel()
		running.Wait()
	})
}

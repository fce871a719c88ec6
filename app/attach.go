package app

import (
	"context"
	"fmt"
	"io"

	"millrace/app/service/account"
	"millrace/db/embedded"
)

// Attach opens a server's database for the operator's commands, whether or not that server is running. It sets only Accounts.
func Attach(ctx context.Context, s StoreSettings, progress io.Writer) (*App, error) {
	a := &App{}
	if err := a.attachAccounts(ctx, s, progress); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *App) attachAccounts(ctx context.Context, s StoreSettings, progress io.Writer) (err error) {
	if err := a.attach(ctx, s, progress); err != nil {
		return err
	}
	if err := a.migrate(ctx); err != nil {
		return err
	}
	a.Accounts, err = account.New(ctx, a.pool, account.Config{})
	return err
}

// attach connects to the database, and leaves its tables as they are.
func (a *App) attach(ctx context.Context, s StoreSettings, progress io.Writer) (err error) {
	if err := s.checkDatabaseURL(); err != nil {
		return err
	}
	if s.DatabaseURL == "" {
		if s.DatabaseURL, err = a.embeddedURL(ctx, s, progress); err != nil {
			return err
		}
	}
	a.pool, err = a.openPool(ctx, s.DatabaseURL, nil)
	return err
}

// embeddedURL starts the embedded database or, if a server is running it, finds that one.
func (a *App) embeddedURL(ctx context.Context, s StoreSettings, progress io.Writer) (string, error) {
	dir, err := s.dataDir()
	if err != nil {
		return "", err
	}
	if !embedded.Exists(dir) {
		return "", fmt.Errorf("there is no database that you can read in %s. "+
			"Run this as the server's user, with its MILLRACE_DATA_DIR or MILLRACE_DATABASE_URL", dir)
	}
	url, err := a.startEmbedded(ctx, s, progress)
	if err == nil {
		return url, nil
	}
	if running := embedded.RunningURL(dir); running != "" {
		return running, nil
	}
	return "", err
}

func (a *App) startEmbedded(ctx context.Context, s StoreSettings, progress io.Writer) (string, error) {
	dir, err := s.dataDir()
	if err != nil {
		return "", err
	}
	folder, err := embedded.Claim(dir)
	if err != nil {
		return "", err
	}
	a.onClose(folder.Release)
	return a.startPostgres(ctx, folder, embedded.Options{Progress: progress})
}

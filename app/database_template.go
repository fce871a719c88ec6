package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"runtime/debug"

	"millrace/db/embedded"
	"millrace/migrations"
)

// migratedTemplate has only what the migrations make. No key, account or run ever gets into the cache.
func migratedTemplate() *embedded.Template {
	return &embedded.Template{ID: schemaID(), Prepare: func(ctx context.Context, url string) (err error) {
		a := &App{}
		defer a.Close()
		a.pool, err = a.openPool(ctx, url, nil)
		if err != nil {
			return err
		}
		return a.migrate(ctx)
	}}
}

// schemaID changes with our migrations, and with the libraries, since the queue's tables come from one.
func schemaID() string {
	hash := sha256.New()
	names, _ := fs.Glob(migrations.FS, "*.sql") // It fails only on a bad pattern.
	for _, name := range names {
		text, _ := fs.ReadFile(migrations.FS, name) // The file is built in.
		fmt.Fprintln(hash, name, string(text))
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, library := range info.Deps {
			fmt.Fprintln(hash, library.Path, library.Version)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

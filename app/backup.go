package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"millrace/app/core/problem"
	"millrace/app/service/backup"
)

// Backup writes a server's database to a new file, which appears only once it is whole and on disk.
func Backup(ctx context.Context, s StoreSettings, path string, progress io.Writer) (backup.Manifest, error) {
	if _, err := os.Lstat(path); err == nil {
		return backup.Manifest{}, problem.New(problem.Invalid, "%s exists already. Name a new file, so that no backup is overwritten.", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".millrace-backup-")
	if err != nil {
		return backup.Manifest{}, fmt.Errorf("can't write beside %s: %w. Name a file in a folder that you can write to", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	a := &App{}
	defer a.Close()
	if err := a.attach(ctx, s, progress); err != nil {
		return backup.Manifest{}, err
	}
	m, err := backup.Write(ctx, a.pool, draft)
	if err = cmp.Or(err, draft.Sync()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return m, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return m, err
	}
	return m, errors.Join(folder.Sync(), folder.Close())
}

// Restore fills an empty install, which it makes if need be.
func Restore(ctx context.Context, s StoreSettings, path string, progress io.Writer) (backup.Manifest, error) {
	archive, err := backup.Open(path)
	if err != nil {
		return backup.Manifest{}, err
	}
	defer archive.Close()
	a := &App{}
	defer a.Close()
	if s.DatabaseURL == "" {
		s.DatabaseURL, err = a.startEmbedded(ctx, s, progress)
	}
	if err == nil {
		err = a.attach(ctx, s, progress)
	}
	if err == nil {
		err = archive.Restore(ctx, a.pool)
	}
	return archive.Manifest, err
}

package app

import (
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
		return backup.Manifest{}, problem.New(problem.Invalid,
			"%s exists already. Name a new file, so that no backup is overwritten.", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".millrace-backup-")
	if err != nil {
		return backup.Manifest{}, fmt.Errorf(
			"can't write beside %s: %w. Name a file in a folder that you can write to", path, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	a := &App{}
	defer a.Close()
	if err := a.attach(ctx, s, progress); err != nil {
		return backup.Manifest{}, err
	}
	manifest, err := backup.Write(ctx, a.pool, partial)
	if err != nil {
		return backup.Manifest{}, err
	}
	return manifest, renameDurably(partial, path)
}

// renameDurably returns once both the file's content and its new name are on disk.
func renameDurably(file *os.File, path string) error {
	if err := file.Sync(); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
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
		if err != nil {
			return backup.Manifest{}, err
		}
	}
	if err := a.attach(ctx, s, progress); err != nil {
		return backup.Manifest{}, err
	}
	return archive.Manifest, archive.Restore(ctx, a.pool)
}

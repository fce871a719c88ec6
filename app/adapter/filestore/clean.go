package filestore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/app/adapter/background"
	"millrace/db"
)

const cleanInterval = 2 * time.Second

// CleanLoop deletes the files that nothing uses, until ctx ends. Servers share the work by skipping each other's locks.
func (s *Store) CleanLoop(ctx context.Context) {
	for background.Sleep(ctx, cleanInterval) {
		db.LogFailure("delete unused files", s.clean(ctx))
	}
}

func (s *Store) clean(ctx context.Context) error {
	for {
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return checkNextFile(ctx, db.New(tx)) })
		if db.IsNoRows(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func checkNextFile(ctx context.Context, q *db.Queries) error {
	id, err := q.TakeDueFileCheck(ctx)
	if err != nil {
		return fmt.Errorf("find a file to check: %w", err)
	}
	// A transaction that adds a use skips a file that is locked. So one that is in use must not be locked, even briefly.
	if isUsed, err := q.FileIsUsed(ctx, id); err != nil || isUsed {
		return err
	}
	if err := q.LockFile(ctx, id); err != nil {
		return fmt.Errorf("lock a file: %w", err)
	}
	if isUsed, err := q.FileIsUsed(ctx, id); err != nil || isUsed {
		return err
	}
	return q.DeleteFile(ctx, id)
}

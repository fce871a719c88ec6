package queue

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"millrace/db"
)

// droppedIndexes serve River's search for jobs and its unique jobs, neither of which we use. Each job would write to the first
// three twice, and each insert would plan the condition of the last anew. The values are their definitions.
var droppedIndexes = map[string]string{
	"river_job_args_index":     "gin (args)",
	"river_job_kind":           "btree (kind)",
	"river_job_metadata_index": "gin (metadata)",
	"river_job_unique_idx":     "btree (unique_key)",
}

// indexesMigration is the one of River's migrations that creates the last of those indexes.
const indexesMigration = 6

// Migrate brings River's tables up to date.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	err := db.WithMigrationLock(ctx, pool, func() error { return migrate(ctx, pool) })
	if err != nil {
		return fmt.Errorf("migrate the job tables: %w", err)
	}
	return nil
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return fmt.Errorf("read River's migrations: %w", err)
	}
	applied, err := migrator.ExistingVersions(ctx)
	if err != nil {
		return fmt.Errorf("read which have been applied: %w", err)
	}
	if len(applied) >= indexesMigration && len(applied) < len(migrator.AllVersions()) {
		if err := restoreIndexes(ctx, pool); err != nil {
			return err
		}
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	if err := dropIndexes(ctx, pool); err != nil {
		return err
	}
	return addOwnerIndex(ctx, pool)
}

// addOwnerIndex looks before it creates, since even CREATE INDEX IF NOT EXISTS would lock out the other servers' writes.
func addOwnerIndex(ctx context.Context, pool *pgxpool.Pool) error {
	var exists bool
	if err := pool.QueryRow(ctx, "SELECT to_regclass('millrace_job_owner_index') IS NOT NULL").Scan(&exists); err != nil || exists {
		return err
	}
	if _, err := pool.Exec(ctx, createOwnerIndex); err != nil {
		return fmt.Errorf("index the jobs by owner: %w", err)
	}
	return nil
}

// restoreIndexes puts the dropped indexes back for the time of an upgrade, since a migration of River's
// may expect to drop or rename one. They cover no rows, so even a long queue gets them quickly.
func restoreIndexes(ctx context.Context, pool *pgxpool.Pool) error {
	for name, definition := range droppedIndexes {
		create := fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON river_job USING %s WHERE false", name, definition)
		if _, err := pool.Exec(ctx, create); err != nil {
			return fmt.Errorf("restore the index %s: %w", name, err)
		}
	}
	return nil
}

func dropIndexes(ctx context.Context, pool *pgxpool.Pool) error {
	for name := range droppedIndexes {
		if _, err := pool.Exec(ctx, "DROP INDEX IF EXISTS "+name); err != nil {
			return fmt.Errorf("drop the index %s: %w", name, err)
		}
	}
	return nil
}

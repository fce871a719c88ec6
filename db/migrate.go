package db

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"millrace/migrations"
)

const migrationLock = 0x6d696c6c72616365 // "millrace"

// UnusedJobIndexes serve River's search for jobs, which we never call. They are dropped, since each step would write to them twice.
var UnusedJobIndexes = []string{"river_job_args_index", "river_job_metadata_index", "river_job_kind"}

// Migrate brings River's tables and ours up to date. Servers that start together take turns.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return MigrateTo(ctx, pool, math.MaxInt64)
}

// MigrateTo takes our own tables no further than a version.
func MigrateTo(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	// Closing the connection releases the lock, whatever happens below.
	holder := pooled.Hijack()
	defer holder.Close(context.WithoutCancel(ctx))
	if _, err := holder.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return err
	}
	if err := migrateOwn(ctx, pool, version); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	river, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = river.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err == nil {
		_, err = holder.Exec(ctx, "DROP INDEX IF EXISTS "+strings.Join(UnusedJobIndexes, ", "))
	}
	if err != nil {
		return fmt.Errorf("migrate the job tables: %w", err)
	}
	return nil
}

func migrateOwn(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations.FS)
	if err != nil {
		return err
	}
	defer provider.Close()
	current, err := provider.GetDBVersion(ctx)
	if err = cmp.Or(err, CheckSchema(current)); err != nil {
		return err
	}
	_, err = provider.UpTo(ctx, version)
	return err
}

// CheckSchema refuses a version of the schema that is newer than this program.
func CheckSchema(version int64) error {
	files, _ := fs.Glob(migrations.FS, "*.sql") // It fails only on a bad pattern.
	if known := int64(len(files)); version > known {
		return fmt.Errorf("a newer Millrace has used it (schema %d; this one knows %d). Run that version or a later one", version, known)
	}
	return nil
}

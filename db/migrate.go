package db

import (
	"context"
	"fmt"
	"io/fs"
	"math"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"millrace/migrations"
)

const migrationLock = 0x6d696c6c72616365 // "millrace"

// Migrate brings our own tables up to date. The job tables have migrations of their own, in the package queue.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return MigrateTo(ctx, pool, math.MaxInt64)
}

// MigrateTo is Migrate, but goes no further than a version.
func MigrateTo(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	err := WithMigrationLock(ctx, pool, func() error { return migrateTo(ctx, pool, version) })
	if err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

// WithMigrationLock runs migrate while no other server does, so that servers which start together take turns.
func WithMigrationLock(ctx context.Context, pool *pgxpool.Pool, migrate func() error) error {
	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	// Closing the connection releases the lock, whatever happens below.
	holder := pooled.Hijack()
	defer holder.Close(context.WithoutCancel(ctx))
	if _, err := holder.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return fmt.Errorf("take the lock: %w", err)
	}
	return migrate()
}

func migrateTo(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations.FS)
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	defer provider.Close()
	current, err := provider.GetDBVersion(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if err := CheckSchema(current); err != nil {
		return err
	}
	_, err = provider.UpTo(ctx, version)
	return err
}

// CheckSchema refuses a version of the schema that is newer than this program.
func CheckSchema(version int64) error {
	files, _ := fs.Glob(migrations.FS, "*.sql") // It fails only on a bad pattern.
	known := int64(len(files))
	if version > known {
		return fmt.Errorf("a newer Millrace has used it (schema %d; this one knows %d). Run that version or a later one",
			version, known)
	}
	return nil
}

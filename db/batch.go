package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Batch holds statements back, so that they all take one trip to the database.
// It is for those whose answers aren't needed: QueryRow through it panics.
type Batch struct {
	DBTX
	held pgx.Batch
}

// Exec implements DBTX. Any error comes from Send.
func (b *Batch) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	b.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

// Queue is Exec for a caller who wants the statement's rows. They are read during Send.
func (b *Batch) Queue(sql string, args ...any) *pgx.QueuedQuery {
	sql, args = forOneRow(sql, args)
	return b.held.Queue(sql, args...)
}

// Query implements DBTX. The statement is held back like any other, so the caller gets no rows.
func (b *Batch) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	b.Queue(sql, args...)
	return noRows{}, nil
}

type noRows struct{ pgx.Rows }

func (noRows) Next() bool { return false }
func (noRows) Err() error { return nil }
func (noRows) Close()     {}

// Begin has the batch start a transaction of its own, which Commit ends.
func (b *Batch) Begin() { b.held.Queue("BEGIN") }

// Send runs the statements in their order, and none after one that fails.
func (b *Batch) Send(ctx context.Context, conn *pgx.Conn) error {
	return conn.SendBatch(ctx, &b.held).Close()
}

// Begin starts a transaction and reads its time, in one trip.
func Begin(ctx context.Context, conn *pgx.Conn) (at time.Time, err error) {
	var b Batch
	b.held.Queue("BEGIN")
	b.held.Queue(now).QueryRow(func(row pgx.Row) error { return row.Scan(&at) })
	err = b.Send(ctx, conn)
	return at, err
}

// Commit is Send, and ends the transaction in the same trip.
func (b *Batch) Commit(ctx context.Context, conn *pgx.Conn) error {
	b.held.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return pgx.ErrTxCommitRollback
		}
		return nil
	})
	return b.Send(ctx, conn)
}

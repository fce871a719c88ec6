package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/app/service/audit"
	"millrace/app/service/queue"
	"millrace/db"
)

// Tx lets a service start runs, set alarms and enqueue jobs in one transaction with writes of its own.
type Tx struct {
	*db.Queries
	// Now is when the transaction began, by the database's clock.
	Now   time.Time
	inner *transaction
}

// Transact commits all that do does, or none of it.
func (e *Engine) Transact(ctx context.Context, do func(*Tx) error) error {
	return pgx.BeginFunc(ctx, e.config.Pool, func(tx pgx.Tx) error { return e.TransactIn(ctx, tx, do) })
}

// TransactIn is Transact inside a transaction that the caller commits.
func (e *Engine) TransactIn(ctx context.Context, tx pgx.Tx, do func(*Tx) error) error {
	now, err := db.New(tx).Now(ctx)
	if err != nil {
		return fmt.Errorf("read the database's clock: %w", err)
	}
	t := e.newTransaction(tx.Conn(), now)
	if err := do(t.tx); err != nil {
		return err
	}
	if err := t.finish(ctx); err != nil {
		return err
	}
	return t.deferred.Send(ctx, tx.Conn())
}

// Start creates runs, in their order. One whose key is taken is left out.
func (tx *Tx) Start(ctx context.Context, runs []*Prepared) error {
	if err := tx.inner.create(ctx, runs); err != nil {
		return fmt.Errorf("create runs: %w", err)
	}
	return nil
}

// Enqueue adds a job that is due at once. Its kind must have been given to queue.Register.
func (tx *Tx) Enqueue(args queue.Args, queueName string) {
	tx.inner.writes.jobs.Add(args, queueName)
}

// Record adds to the audit log.
func (tx *Tx) Record(entry audit.Entry) {
	tx.inner.writes.audit = append(tx.inner.writes.audit, entry)
}

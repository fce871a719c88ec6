package engine

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"millrace/app/service/audit"
	"millrace/db"
)

// Tx lets another service start runs and set alarms in one transaction with writes of its own.
type Tx struct {
	*db.Queries
	// Now is when the transaction began, by the database's clock.
	Now   time.Time
	inner *transaction
}

// Transact commits all that do does, or none of it.
func (e *Engine) Transact(ctx context.Context, do func(*Tx) error) error {
	return pgx.BeginFunc(ctx, e.Pool, func(tx pgx.Tx) error { return e.Join(ctx, tx, do) })
}

// Join is Transact inside a transaction that the caller commits.
func (e *Engine) Join(ctx context.Context, tx pgx.Tx, do func(*Tx) error) error {
	now, err := db.New(tx).Now(ctx)
	if err != nil {
		return err
	}
	t := e.begin(tx.Conn(), now)
	if err = do(&Tx{t.queries, t.now, t}); err == nil {
		err = t.finish(ctx)
	}
	if err != nil {
		return err
	}
	return t.last.Send(ctx, tx.Conn())
}

// Start creates runs, in their order. One whose key is taken is left out.
func (t *Tx) Start(ctx context.Context, runs []*Prepared) error {
	return t.inner.create(ctx, runs)
}

// Record adds to the audit log.
func (t *Tx) Record(entry audit.Entry) { push(&t.inner.writes.audit, entry) }

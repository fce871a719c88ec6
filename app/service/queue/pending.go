package queue

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"millrace/db"
)

// Move hands the jobs that wait in some queues to another one.
func (q *Queue) Move(ctx context.Context, from []string, to string) error {
	if _, err := q.config.Pool.Exec(ctx, moveJobs, from, to); err != nil {
		return fmt.Errorf("move jobs to the queue %s: %w", to, err)
	}
	return nil
}

// Pending reports which of the values an unfinished job in these queues has as its argument named member.
func Pending(ctx context.Context, tx db.DBTX, queues []string, member string, values []string) ([]string, error) {
	rows, _ := tx.Query(ctx, pendingValues, queues, member, values) // The rows hold any error.
	pending, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("look for pending jobs: %w", err)
	}
	return pending, nil
}

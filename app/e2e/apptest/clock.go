package apptest

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// FarOff is a daily expression whose next tick is half a day away, so that only Rewind brings one about.
func FarOff() string { return fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24) }

// Rewind stands in for days passing: it moves the next tick of the named schedules, or of all, back by that many, with its job.
func Rewind(t *testing.T, conn *pgx.Conn, days int, names ...string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), `
		WITH moved AS (
			UPDATE schedules s SET next_at = next_at - make_interval(hours => 24 * $1) FROM resources r
			WHERE r.id = s.workflow_id AND coalesce(r.name = ANY($2), true) RETURNING r.id::text)
		UPDATE river_job SET scheduled_at = scheduled_at - make_interval(hours => 24 * $1),
			args = jsonb_set(args, '{at}', to_jsonb(scheduled_at - make_interval(hours => 24 * $1)))
		WHERE queue = 'tick' AND state = 'scheduled' AND args->>'workflow' IN (SELECT id FROM moved)`, days, names)
	if err != nil {
		t.Fatal(err)
	}
}

// Count runs a query for one number.
func Count(t *testing.T, conn *pgx.Conn, sql string, args ...any) (n int) {
	t.Helper()
	if err := conn.QueryRow(t.Context(), sql, args...).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

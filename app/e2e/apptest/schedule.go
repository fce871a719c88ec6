package apptest

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// DistantCron is a daily cron expression whose next tick is half a day away, so that only RewindSchedules causes one.
func DistantCron() string {
	return fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24)
}

// RewindSchedules stands in for days passing: it moves the next tick of the named workflows, and its job, that far back.
// With no names, it moves every schedule.
func RewindSchedules(t *testing.T, conn *pgx.Conn, days int, names ...string) {
	t.Helper()
	Exec(t, conn, `
		WITH moved AS (
			UPDATE schedules s SET next_at = next_at - make_interval(hours => 24 * $1) FROM resources r
			WHERE r.id = s.workflow_id AND coalesce(r.name = ANY($2), true) RETURNING r.id::text)
		UPDATE river_job SET scheduled_at = scheduled_at - make_interval(hours => 24 * $1),
			args = jsonb_set(args, '{at}', to_jsonb(scheduled_at - make_interval(hours => 24 * $1)))
		WHERE queue = 'tick' AND state = 'scheduled' AND args->>'workflow' IN (SELECT id FROM moved)`, days, names)
}

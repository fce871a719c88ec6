-- name: LockSchedule :one
SELECT * FROM schedules WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id FOR UPDATE;

-- name: GetSchedule :one
SELECT paused, next_at FROM schedules WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id;

-- name: SaveSchedule :exec
INSERT INTO schedules (workflow_id, tenant_id, version_id, next_at, rule, paused, declared_paused, ticks)
VALUES (@workflow_id, @tenant_id, @version_id, @next_at, @rule, @paused, @declared_paused, @ticks)
ON CONFLICT (workflow_id) DO UPDATE
SET version_id = excluded.version_id, next_at = excluded.next_at, rule = excluded.rule, paused = excluded.paused,
    declared_paused = excluded.declared_paused;

-- name: LockDueSchedules :many
-- Skips a schedule that another transaction has locked, as a save does.
SELECT workflow_id, version_id, next_at, ticks
FROM schedules
WHERE workflow_id = ANY(@workflow_ids::uuid[]) FOR UPDATE SKIP LOCKED;

-- name: AdvanceSchedules :exec
UPDATE schedules SET next_at = nullif(u.next_at, '0001-01-01Z'), ticks = u.ticks
FROM (SELECT unnest(@workflow_ids::uuid[]) AS workflow_id, unnest(@next_at::timestamptz[]) AS next_at,
             unnest(@ticks::integer[]) AS ticks) u
WHERE schedules.workflow_id = u.workflow_id;

-- name: ScheduledRunsGoing :many
SELECT DISTINCT ON (workflow_id) workflow_id, id FROM runs
WHERE workflow_id = ANY(@workflow_ids::uuid[]) AND trigger = 'schedule' AND finished_at IS NULL;

-- name: InsertTicks :exec
-- Each new tick deletes the oldest one that was kept for its workflow.
WITH new AS (
    SELECT unnest(@workflow_ids::uuid[]) AS workflow_id, unnest(@numbers::integer[]) AS number,
           unnest(@tenant_ids::bigint[]) AS tenant_id, unnest(@scheduled_at::timestamptz[]) AS scheduled_at,
           unnest(@outcomes::text[]) AS outcome, unnest(@run_ids::uuid[]) AS run_id, unnest(@reasons::text[]) AS reason
), gone AS (
    DELETE FROM ticks old USING new WHERE old.workflow_id = new.workflow_id AND old.number = new.number - @kept::integer
)
INSERT INTO ticks (workflow_id, number, tenant_id, scheduled_at, outcome, run_id, reason)
SELECT workflow_id, number, tenant_id, scheduled_at, outcome, nullif(run_id, '00000000-0000-0000-0000-000000000000'),
       reason
FROM new;

-- name: ListTicks :many
SELECT t.number, t.scheduled_at, t.outcome, t.run_id, t.reason, coalesce(r.status, '')::text AS status
FROM ticks t LEFT JOIN runs r ON r.id = t.run_id
WHERE t.tenant_id = @tenant_id AND t.workflow_id = @workflow_id AND t.number < @before
ORDER BY t.number DESC LIMIT @count::integer;

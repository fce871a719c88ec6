-- Queries on River's table name state, queue and priority, because its index starts with them.

-- name: InsertJobs :exec
-- River's own insert takes four trips to the database, and can't share one with other statements.
INSERT INTO river_job (kind, args, queue, scheduled_at, state, max_attempts)
SELECT unnest(@kinds::text[]), unnest(@args::text[])::jsonb, unnest(@queues::text[]), unnest(@at::timestamptz[]), unnest(@states::text[])::river_job_state, 25;

-- name: DeleteJobs :exec
DELETE FROM river_job WHERE id = ANY(@ids::bigint[]);

-- name: PromoteTimers :exec
UPDATE river_job SET state = 'available'
WHERE id = ANY(ARRAY(
    SELECT j.id FROM river_job j
    WHERE j.state = 'scheduled' AND j.queue = @queue AND j.priority = 1 AND j.scheduled_at <= now()
    ORDER BY j.scheduled_at LIMIT 1000
    FOR UPDATE SKIP LOCKED));

-- name: NextTimers :many
-- River's leader makes a job available up to 5 s early, so both states are looked at.
-- The answers are in seconds from now, and at most the horizon.
SELECT q.name::text AS queue, extract(epoch FROM least(
    (SELECT min(j.scheduled_at) FROM river_job j WHERE j.state = 'scheduled' AND j.queue = q.name AND j.priority = 1),
    (SELECT min(j.scheduled_at) FROM river_job j WHERE j.state = 'available' AND j.queue = q.name AND j.priority = 1),
    now() + make_interval(secs => @horizon::float8)) - now())::float8 AS seconds
FROM (SELECT unnest(@queues::text[]) AS name) q;

-- name: DeleteTimers :exec
-- A timer that is being fired is skipped. Its event will be stale.
DELETE FROM river_job
WHERE id = ANY(ARRAY(
    SELECT j.id
    FROM (SELECT unnest(@queues::text[]) AS queue, unnest(@at::timestamptz[]) AS at, unnest(@args::text[]) AS args) t
    JOIN river_job j ON j.state IN ('scheduled', 'available') AND j.queue = t.queue AND j.priority = 1
                    AND j.scheduled_at = t.at AND j.args = t.args::jsonb
    FOR UPDATE OF j SKIP LOCKED));

-- name: UnattendedJobs :many
-- Running jobs that are not among ours in hand, and are either marked as ours
-- or belong to a server with no heartbeat. The latter count only if we may judge.
SELECT j.id, j.kind, j.args, (j.attempted_by[cardinality(j.attempted_by)] = @server::text)::boolean AS ours
FROM river_job j
WHERE j.state = 'running' AND j.id <> ALL(@in_hand::bigint[])
  AND (j.attempted_by[cardinality(j.attempted_by)] = @server::text
       OR @judge::boolean AND NOT EXISTS (SELECT FROM servers s WHERE s.id = j.attempted_by[cardinality(j.attempted_by)]));

-- name: DiscardJobs :exec
UPDATE river_job SET state = 'discarded', finalized_at = now() WHERE id = ANY(@ids::bigint[]) AND state = 'running';

-- name: QueueDepths :many
-- The jobs that are due, and how long the oldest of them has been. All hosts' queues count as one.
SELECT split_part(queue, '_', 1)::text AS queue, count(*)::float8 AS jobs, extract(epoch FROM now() - min(scheduled_at))::float8 AS seconds
FROM river_job WHERE state = 'available' AND scheduled_at <= now() GROUP BY 1;

-- name: JobsOutgrewStatistics :one
-- A queue is often vacuumed while it is empty. The plans that are then made read all of it for each job.
SELECT (CASE WHEN (SELECT reltuples FROM pg_catalog.pg_class WHERE oid = 'river_job'::regclass) BETWEEN 0 AND 20
        THEN (SELECT count(*) FROM (SELECT FROM river_job LIMIT 50) j) = 50 ELSE false END)::boolean;

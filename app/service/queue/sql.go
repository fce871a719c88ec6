package queue

// These are all the statements on River's table. Those that search name state, queue and priority,
// because River's index starts with them.

// insertJobs is ours because River's own insert takes four trips to the database, and can't share one with other statements.
const insertJobs = `
INSERT INTO river_job (kind, args, queue, scheduled_at, state, max_attempts)
SELECT unnest($1::text[]), unnest($2::text[])::jsonb, unnest($3::text[]), unnest($4::timestamptz[]),
       unnest($5::text[])::river_job_state, 25`

// insertRunningJobs writes the jobs as River's fetch would have left them.
const insertRunningJobs = `
INSERT INTO river_job (kind, args, queue, scheduled_at, attempted_at, attempted_by, attempt, state, max_attempts)
SELECT unnest($1::text[]), unnest($2::text[])::jsonb, unnest($3::text[]), $4::timestamptz, $4::timestamptz,
       ARRAY[$5::text], 1, 'running', 25
RETURNING id`

// createOwnerIndex serves the two statements below. It holds only jobs that wait, so one that is handed off never writes to it.
const createOwnerIndex = `
CREATE INDEX IF NOT EXISTS millrace_job_owner_index ON river_job (queue, (args->>'owner') COLLATE "C", id)
WHERE state = 'available' AND args ? 'owner'`

// waitingOwners steps through the index from one owner to the next, so it takes no longer for a long queue.
// After $2 owners of a group it skips to the next group: in ASCII, "0" follows "/".
const waitingOwners = `
WITH RECURSIVE owners (owner, place) AS (
    SELECT ''::text COLLATE "C", 0
    UNION ALL
    SELECT next.owner, CASE WHEN split_part(next.owner, '/', 1) = split_part(o.owner, '/', 1) THEN o.place + 1 ELSE 1 END
    FROM owners o, LATERAL (
        SELECT (j.args->>'owner') COLLATE "C" AS owner FROM river_job j
        WHERE j.state = 'available' AND j.args ? 'owner' AND j.queue = $1::text
          AND (j.args->>'owner') COLLATE "C" >
              CASE WHEN o.place >= $2::integer THEN split_part(o.owner, '/', 1) || '0' ELSE o.owner END
        ORDER BY 1 LIMIT 1) next
)
SELECT owner FROM owners WHERE place > 0 LIMIT $3::integer`

// claimJobs takes up to $3 jobs of each owner in $2, for the server $4. The owner is given as a range,
// since with an equality the order would be by id alone, and the planner could walk the primary key.
const claimJobs = `
UPDATE river_job
SET state = 'running', attempt = attempt + 1, attempted_at = now(), attempted_by = array_append(attempted_by, $4::text)
WHERE id = ANY(ARRAY(
    SELECT oldest.id
    FROM unnest($2::text[], $3::integer[]) share (owner, jobs), LATERAL (
        SELECT j.id FROM river_job j
        WHERE j.state = 'available' AND j.args ? 'owner' AND j.queue = $1::text
          AND (j.args->>'owner') COLLATE "C" >= share.owner AND (j.args->>'owner') COLLATE "C" <= share.owner
          AND j.kind = ANY($5::text[]) AND j.scheduled_at <= now()
        ORDER BY (j.args->>'owner') COLLATE "C", j.id LIMIT share.jobs
        FOR UPDATE SKIP LOCKED) oldest))
RETURNING id`

const deleteJobs = `DELETE FROM river_job WHERE id = ANY($1::bigint[])`

// deleteScheduledJobs skips a job that is being fetched.
const deleteScheduledJobs = `
DELETE FROM river_job
WHERE id = ANY(ARRAY(
    SELECT j.id
    FROM (SELECT unnest($1::text[]) AS queue, unnest($2::timestamptz[]) AS at, unnest($3::text[]) AS args) t
    JOIN river_job j ON j.state IN ('scheduled', 'available') AND j.queue = t.queue AND j.priority = 1
                    AND j.scheduled_at = t.at AND j.args = t.args::jsonb
    FOR UPDATE OF j SKIP LOCKED))`

// nextTimers gives the seconds until each queue's next job, and at most $2.
// River's leader makes a job available up to 5 s early, so both states are looked at.
const nextTimers = `
SELECT q.name::text, extract(epoch FROM least(
    (SELECT min(j.scheduled_at) FROM river_job j WHERE j.state = 'scheduled' AND j.queue = q.name AND j.priority = 1),
    (SELECT min(j.scheduled_at) FROM river_job j WHERE j.state = 'available' AND j.queue = q.name AND j.priority = 1),
    now() + make_interval(secs => $2::float8)) - now())::float8
FROM (SELECT unnest($1::text[]) AS name) q`

const promoteTimers = `
UPDATE river_job SET state = 'available'
WHERE id = ANY(ARRAY(
    SELECT j.id FROM river_job j
    WHERE j.state = 'scheduled' AND j.queue = $1 AND j.priority = 1 AND j.scheduled_at <= now()
    ORDER BY j.scheduled_at LIMIT 1000
    FOR UPDATE SKIP LOCKED))`

// unattendedJobs lists the running jobs that are not among $2, and are either marked as the server's, $1,
// or belong to a server that has no heartbeat. The latter count only if $3 is true. Their owners take turns in the list.
const unattendedJobs = `
SELECT j.id, j.kind, j.args, j.attempted_by[cardinality(j.attempted_by)] = $1::text
FROM river_job j
WHERE j.state = 'running' AND j.id <> ALL($2::bigint[])
  AND (j.attempted_by[cardinality(j.attempted_by)] = $1::text
       OR $3::boolean AND NOT EXISTS (SELECT FROM servers s WHERE s.id = j.attempted_by[cardinality(j.attempted_by)]))
ORDER BY row_number() OVER (PARTITION BY j.args->>'owner' ORDER BY j.id)`

const discardJobs = `
UPDATE river_job SET state = 'discarded', finalized_at = now() WHERE id = ANY($1::bigint[]) AND state = 'running'`

const moveJobs = `
UPDATE river_job SET queue = $2::text
WHERE state IN ('available', 'retryable') AND priority = 1 AND queue = ANY($1::text[])`

const pendingValues = `
SELECT DISTINCT args->>$2::text FROM river_job
WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND queue = ANY($1::text[])
  AND args->>$2::text IN (SELECT unnest($3::text[]))`

// queueDepths gives the number of jobs that are due, and how long the oldest of them has been.
const queueDepths = `
SELECT split_part(queue, '_', 1), count(*)::float8, extract(epoch FROM now() - min(scheduled_at))::float8
FROM river_job WHERE state = 'available' AND scheduled_at <= now() GROUP BY 1`

// statisticsAreStale is true if the table was nearly empty when it was last analyzed, and no longer is.
const statisticsAreStale = `
SELECT CASE WHEN (SELECT reltuples FROM pg_catalog.pg_class WHERE oid = 'river_job'::regclass) BETWEEN 0 AND 20
       THEN (SELECT count(*) FROM (SELECT FROM river_job LIMIT 50) j) = 50 ELSE false END`

const analyzeJobs = `ANALYZE (SKIP_LOCKED) river_job`

// A backup holds the jobs that have not ended, and only the columns that matter to us.
// River's other columns come and go with its versions.
const (
	BackupTable  = "river_job"
	BackupFilter = "WHERE finalized_at IS NULL"
)

// BackupColumns lists those columns.
var BackupColumns = []string{
	"id", "state", "kind", "args", "queue", "priority", "attempt", "max_attempts",
	"attempted_at", "attempted_by", "scheduled_at", "created_at",
}

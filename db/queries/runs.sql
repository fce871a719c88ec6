-- name: InsertRuns :many
-- A run whose id or start key is taken is left out of the answer.
INSERT INTO runs (id, root_id, organization_id, tenant_id, workflow_id, version_id, trigger, started_by, start_key, inputs, status, state, started_at)
SELECT unnest(@ids::uuid[]), unnest(@ids::uuid[]), unnest(@organization_ids::bigint[]), unnest(@tenant_ids::bigint[]),
       unnest(@workflow_ids::uuid[]), unnest(@version_ids::bigint[]), unnest(@triggers::text[]), unnest(@started_by::text[]),
       unnest(@start_keys::bytea[]), unnest(@inputs::text[]), unnest(@statuses::text[]), unnest(@states::text[]), @now::timestamptz
ON CONFLICT DO NOTHING
RETURNING id;

-- name: LockRuns :many
-- A run is left out while another transaction holds its root. The run's own
-- row is locked too, which makes PostgreSQL return its latest state.
SELECT r.id, r.root_id, r.organization_id, r.tenant_id, r.version_id, r.state
FROM runs r JOIN runs root ON root.id = r.root_id
WHERE r.id = ANY(@ids::uuid[])
ORDER BY root.id
FOR NO KEY UPDATE OF root, r SKIP LOCKED;

-- name: ExistingRuns :many
SELECT id FROM runs WHERE id = ANY(@ids::uuid[]);

-- name: UpdateRuns :exec
UPDATE runs
SET status = u.status, state = u.state, result = nullif(u.result, ''), result_visit = nullif(u.result_visit, 0),
    finished_at = CASE WHEN u.ended THEN @now::timestamptz END
FROM (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@statuses::text[]) AS status, unnest(@states::text[]) AS state,
           unnest(@results::text[]) AS result, unnest(@result_visits::integer[]) AS result_visit, unnest(@ended::boolean[]) AS ended
) u
WHERE runs.id = u.id;

-- name: RunState :one
SELECT tenant_id, version_id, state FROM runs WHERE id = @id;

-- name: RunInputs :one
SELECT inputs FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: RunStatus :one
SELECT status FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: RunByStartKey :one
SELECT id FROM runs WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id AND start_key = @start_key;

-- name: GetRun :one
SELECT r.id, r.version_id, r.trigger, r.started_by, r.state, r.started_at, r.finished_at, w.name, w.title, v.number,
       (CASE WHEN @with_data::boolean THEN r.inputs ELSE '' END)::text AS inputs,
       (CASE WHEN @with_data::boolean THEN coalesce(r.result, (SELECT o.output FROM visits o WHERE o.run_id = r.id AND o.number = r.result_visit), '') ELSE '' END)::text AS result
FROM runs r JOIN resources w ON w.id = r.workflow_id JOIN versions v ON v.id = r.version_id
WHERE r.tenant_id = @tenant_id AND r.id = @id;

-- name: ListRuns :many
SELECT r.id, r.version_id, r.trigger, r.started_by, r.state, r.started_at, r.finished_at, w.name, w.title, v.number,
       ''::text AS inputs, ''::text AS result
FROM runs r JOIN resources w ON w.id = r.workflow_id JOIN versions v ON v.id = r.version_id
WHERE r.tenant_id = @tenant_id AND r.id < @before
  AND (sqlc.narg(workflow_id)::uuid IS NULL OR r.workflow_id = sqlc.narg(workflow_id))
  AND (@status::text = '' OR r.status = @status)
ORDER BY r.id DESC LIMIT @count::integer;

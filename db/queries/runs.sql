-- name: InsertRuns :many
-- Skips a run whose id or start key is taken, and returns the ids of the others.
INSERT INTO runs (id, root_id, organization_id, tenant_id, workflow_id, version_id, trigger, started_by, start_key,
                  lineage, listed, inputs, payload, request, status, state, started_at, origin_id)
SELECT unnest(@ids::uuid[]), unnest(@root_ids::uuid[]), unnest(@organization_ids::bigint[]),
       unnest(@tenant_ids::bigint[]), unnest(@workflow_ids::uuid[]), unnest(@version_ids::bigint[]),
       unnest(@triggers::text[]), unnest(@started_by::text[]), unnest(@start_keys::bytea[]), unnest(@lineages::text[]),
       unnest(@listed::boolean[]), unnest(@inputs::text[]), unnest(@payloads::text[]), unnest(@requests::text[]),
       unnest(@statuses::text[]), unnest(@states::text[]), @now::timestamptz,
       nullif(unnest(@origin_ids::uuid[]), unnest(@ids::uuid[]))
ON CONFLICT DO NOTHING
RETURNING id;

-- name: LockRoots :many
-- Skips a root that another transaction has locked.
SELECT root.id, root.root_id, root.organization_id, root.tenant_id, root.workflow_id, root.version_id, root.started_by,
       root.started_at, root.lineage, root.state, root.revision
FROM runs root
WHERE root.id = ANY(ARRAY(SELECT r.root_id FROM runs r WHERE r.id = ANY(@ids::uuid[])))
ORDER BY root.id
FOR NO KEY UPDATE SKIP LOCKED;

-- name: LoadRuns :many
SELECT id, root_id, organization_id, tenant_id, workflow_id, version_id, started_by, started_at, lineage, state,
       revision
FROM runs
WHERE id = ANY(@ids::uuid[]);

-- name: UpdateRuns :exec
UPDATE runs
SET status = u.status, state = u.state, revision = revision + 1,
    result = nullif(u.result, ''), result_visit = nullif(u.result_visit, 0),
    finished_at = CASE WHEN u.ended THEN @now::timestamptz END
FROM (
    SELECT unnest(@ids::uuid[]) AS id, unnest(@statuses::text[]) AS status, unnest(@states::text[]) AS state,
           unnest(@results::text[]) AS result, unnest(@result_visits::integer[]) AS result_visit,
           unnest(@ended::boolean[]) AS ended
) u
WHERE runs.id = u.id;

-- name: RunState :one
-- Leaves out large data, which the caller fetches once and caches.
SELECT organization_id, tenant_id, workflow_id, version_id, lineage, revision,
       (CASE WHEN octet_length(state) <= @small::integer THEN state ELSE '' END)::text AS state,
       (CASE WHEN octet_length(inputs) + octet_length(payload) + octet_length(request) <= @small::integer
             THEN inputs ELSE '' END)::text AS inputs,
       (CASE WHEN octet_length(inputs) + octet_length(payload) + octet_length(request) <= @small::integer
             THEN payload ELSE '' END)::text AS payload,
       (CASE WHEN octet_length(inputs) + octet_length(payload) + octet_length(request) <= @small::integer
             THEN request ELSE '' END)::text AS request
FROM runs WHERE id = @id;

-- name: LargeState :one
SELECT state FROM runs WHERE id = @id;

-- name: RunData :one
SELECT inputs, payload, request FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: RunRequest :one
SELECT request FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: RunVersion :one
SELECT version_id, lineage FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: RunStatus :one
SELECT status FROM runs WHERE tenant_id = @tenant_id AND id = @id;

-- name: RunByStartKey :one
SELECT id FROM runs WHERE tenant_id = @tenant_id AND workflow_id = @workflow_id AND start_key = @start_key;

-- name: GetRun :one
-- Leaves out the inputs and the result if together they are larger than most.
SELECT r.id, r.version_id, r.trigger, r.workflow_id, r.started_by, r.lineage, r.state, r.started_at, r.finished_at,
       v.name, coalesce(w.title, '') AS title, v.number,
       (CASE WHEN @with_data::boolean
        THEN octet_length(r.inputs) + octet_length(coalesce(r.result, o.output, '')) ELSE 0 END)::integer AS data_bytes,
       (CASE WHEN @with_data::boolean
              AND octet_length(r.inputs) + octet_length(coalesce(r.result, o.output, '')) <= @most::integer
        THEN r.inputs ELSE '' END)::text AS inputs,
       (CASE WHEN @with_data::boolean
              AND octet_length(r.inputs) + octet_length(coalesce(r.result, o.output, '')) <= @most::integer
        THEN coalesce(r.result, o.output, '') ELSE '' END)::text AS result,
       coalesce(o.stored_items <> '', false)::boolean AS result_oversized
FROM runs r JOIN versions v ON v.id = r.version_id LEFT JOIN resources w ON w.id = r.workflow_id
LEFT JOIN visits o ON @with_data::boolean AND o.run_id = r.id AND o.number = r.result_visit
WHERE r.tenant_id = @tenant_id AND r.id = @id;

-- name: ListRuns :many
SELECT r.id, r.version_id, r.trigger, r.workflow_id, r.started_by, r.lineage, r.state, r.started_at, r.finished_at,
       v.name, coalesce(w.title, '') AS title, v.number, 0::integer AS data_bytes, ''::text AS inputs, ''::text AS result,
       false AS result_oversized
FROM runs r JOIN versions v ON v.id = r.version_id LEFT JOIN resources w ON w.id = r.workflow_id
WHERE r.tenant_id = @tenant_id AND r.listed AND r.id < @before AND r.id > @after
  AND r.started_at >= @since AND r.started_at < @until
  AND (sqlc.narg(workflow_id)::uuid IS NULL OR r.workflow_id = sqlc.narg(workflow_id))
  AND (@status::text = '' OR r.status = @status) AND (@started_by::text = '' OR r.started_by = @started_by)
  AND (@trigger::text = '' OR r.trigger = @trigger) AND r.trigger <> @not_trigger::text
ORDER BY r.id DESC LIMIT @count::integer;

-- name: OwnRuns :many
SELECT id FROM runs WHERE tenant_id = @tenant_id AND id = ANY(@ids::uuid[]);

-- name: CountOutcomes :exec
INSERT INTO outcomes (tenant_id, hour, workflow_id, status, server, runs, input, output, nano_usd, unpriced)
SELECT tenant_id, hour, workflow_id, status, @server::text, count(*), sum(input), sum(output), sum(nano_usd),
       sum(unpriced)
FROM (SELECT unnest(@tenant_ids::bigint[]) AS tenant_id, unnest(@hours::timestamptz[]) AS hour,
             unnest(@workflow_ids::uuid[]) AS workflow_id, unnest(@statuses::text[]) AS status,
             unnest(@inputs::bigint[]) AS input, unnest(@outputs::bigint[]) AS output,
             unnest(@nano_usds::bigint[]) AS nano_usd, unnest(@unpriced::bigint[]) AS unpriced) ended
GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
ON CONFLICT (tenant_id, hour, workflow_id, status, server)
DO UPDATE
SET runs = outcomes.runs + excluded.runs, input = outcomes.input + excluded.input,
    output = outcomes.output + excluded.output, nano_usd = outcomes.nano_usd + excluded.nano_usd,
    unpriced = outcomes.unpriced + excluded.unpriced;

-- name: ListOutcomes :many
SELECT hour, status, sum(runs)::integer AS runs,
       sum(input)::bigint AS input, sum(output)::bigint AS output, sum(nano_usd)::bigint AS nano_usd,
       sum(unpriced)::bigint AS unpriced
FROM outcomes
WHERE tenant_id = @tenant_id AND hour >= @since
  AND (sqlc.narg(workflow_id)::uuid IS NULL OR workflow_id = sqlc.narg(workflow_id))
GROUP BY hour, status;

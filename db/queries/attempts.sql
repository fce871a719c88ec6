-- name: InsertAttempts :exec
INSERT INTO attempts (run_id, visit, item, round, number, stage, rejected, child_id, organization_id, tenant_id,
                      input, notes, log, output, error, queued_at, started_at, finished_at)
SELECT unnest(@run_ids::uuid[]), unnest(@visits::integer[]), unnest(@items::integer[]), unnest(@rounds::integer[]),
       unnest(@numbers::integer[]), unnest(@stages::text[]), unnest(@rejected::boolean[]),
       nullif(unnest(@child_ids::uuid[]), '00000000-0000-0000-0000-000000000000'), unnest(@organization_ids::bigint[]),
       unnest(@tenant_ids::bigint[]), unnest(@inputs::text[]), unnest(@notes::text[]), unnest(@logs::text[]),
       unnest(@outputs::text[]), unnest(@errors::text[]), unnest(@queued_at::timestamptz[]),
       unnest(@started_at::timestamptz[]), @now::timestamptz;

-- name: ListAttempts :many
SELECT number, stage, child_id, input, notes, log, output, error, queued_at, started_at, finished_at,
       (count(*) FILTER (WHERE stage = 'work') OVER (ORDER BY number))::integer AS ordinal
FROM attempts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND item = @item AND round = @round
  AND number < @before AND stage <> 'stint'
ORDER BY number DESC LIMIT @count::integer;

-- name: LastAttempt :one
SELECT rejected, child_id,
       coalesce(min(started_at) FILTER (WHERE NOT rejected) OVER (), '0001-01-01Z')::timestamptz AS first_unrefused
FROM attempts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND item = @item AND round = @round
  AND stage = 'work'
ORDER BY number DESC LIMIT 1;

-- name: VisitsWithNotes :many
SELECT DISTINCT visit FROM attempts WHERE tenant_id = @tenant_id AND run_id = @run_id AND notes <> '';

-- name: AttemptTimes :many
SELECT visit, queued_at, started_at, finished_at FROM attempts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = ANY(@visits::integer[]) AND item = 0 AND round = 0
  AND number <= 60
ORDER BY visit, number;

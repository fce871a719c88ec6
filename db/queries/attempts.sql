-- name: InsertAttempts :exec
INSERT INTO attempts (run_id, visit, number, organization_id, tenant_id, input, notes, output, error, queued_at, started_at, finished_at)
SELECT unnest(@run_ids::uuid[]), unnest(@visits::integer[]), unnest(@numbers::integer[]), unnest(@organization_ids::bigint[]),
       unnest(@tenant_ids::bigint[]), unnest(@inputs::text[]), unnest(@notes::text[]), unnest(@outputs::text[]), unnest(@errors::text[]),
       unnest(@queued_at::timestamptz[]), unnest(@started_at::timestamptz[]), @now::timestamptz;

-- name: ListAttempts :many
SELECT number, input, notes, output, error, queued_at, started_at, finished_at FROM attempts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit AND number < @before
ORDER BY number DESC LIMIT @count::integer;

-- name: VisitsWithNotes :many
SELECT DISTINCT visit FROM attempts WHERE tenant_id = @tenant_id AND run_id = @run_id AND notes <> '';

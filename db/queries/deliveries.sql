-- name: InsertDeliveries :exec
-- A delivery that was held for a reply comes a second time, with the status of that.
INSERT INTO deliveries (workflow_id, proven, id, tenant_id, outcome, status, run_id, event, reason)
SELECT unnest(@workflow_ids::uuid[]), unnest(@proven::boolean[]), unnest(@ids::uuid[]), unnest(@tenant_ids::bigint[]),
       unnest(@outcomes::text[]), unnest(@statuses::integer[]),
       nullif(unnest(@run_ids::uuid[]), '00000000-0000-0000-0000-000000000000'), unnest(@events::text[]),
       unnest(@reasons::text[])
ON CONFLICT (workflow_id, proven, id) DO UPDATE SET status = excluded.status;

-- name: TrimDeliveries :exec
DELETE FROM deliveries
WHERE ctid = ANY(ARRAY(
    SELECT old.ctid
    FROM (SELECT DISTINCT unnest(@workflow_ids::uuid[]) AS workflow_id, unnest(@proven::boolean[]) AS proven) log
    JOIN LATERAL (
        SELECT d.ctid FROM deliveries d WHERE d.workflow_id = log.workflow_id AND d.proven = log.proven
        ORDER BY d.id DESC OFFSET CASE WHEN log.proven THEN @kept_proven::integer ELSE @kept_unproven::integer END
    ) old ON true));

-- name: ListDeliveries :many
SELECT d.id, d.received_at, d.outcome, d.status, d.run_id, d.event, d.reason, coalesce(r.status, '')::text AS run_status
FROM deliveries d LEFT JOIN runs r ON r.id = d.run_id
WHERE d.tenant_id = @tenant_id AND d.workflow_id = @workflow_id AND d.id < @before
ORDER BY d.id DESC LIMIT @count::integer;

-- name: InsertVisits :exec
INSERT INTO visits (run_id, number, organization_id, tenant_id, step_id, status, attempts, output, error, branch, reason, started_at, finished_at)
SELECT unnest(@run_ids::uuid[]), unnest(@numbers::integer[]), unnest(@organization_ids::bigint[]), unnest(@tenant_ids::bigint[]),
       unnest(@step_ids::text[]), unnest(@statuses::text[]), unnest(@attempts::integer[]), unnest(@outputs::text[]),
       unnest(@errors::text[]), unnest(@branches::text[]), unnest(@reasons::text[]), unnest(@started_at::timestamptz[]), @now::timestamptz;

-- name: LatestVisits :many
SELECT v.step_id, v.status, v.output, v.error
FROM unnest(@step_ids::text[]) AS wanted (step_id)
JOIN LATERAL (
    SELECT l.step_id, l.status, l.output, l.error FROM visits l
    WHERE l.tenant_id = @tenant_id AND l.run_id = @run_id AND l.step_id = wanted.step_id
    ORDER BY l.number DESC LIMIT 1
) v ON true;

-- name: ListVisits :many
-- Only a step's latest visit comes with its output.
SELECT number, step_id, status, attempts, error, branch, reason, started_at, finished_at,
       (CASE WHEN @with_data::boolean AND number = max(number) OVER (PARTITION BY step_id) THEN output ELSE '' END)::text AS output
FROM visits
WHERE tenant_id = @tenant_id AND run_id = @run_id AND number <= @last AND number <> ALL(@open::integer[])
ORDER BY number;

-- name: VisitOutput :one
SELECT output FROM visits WHERE tenant_id = @tenant_id AND run_id = @run_id AND number = @number;

-- name: CompletedExchanges :many
-- What went into, and came out of, each completed visit of the given steps.
SELECT v.output, (SELECT a.input FROM attempts a WHERE a.run_id = v.run_id AND a.visit = v.number ORDER BY a.number DESC LIMIT 1)::text AS input
FROM visits v
WHERE v.tenant_id = @tenant_id AND v.run_id = @run_id AND v.step_id = ANY(@step_ids::text[]) AND v.status = 'completed'
ORDER BY v.number;

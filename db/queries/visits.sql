-- name: InsertVisits :exec
INSERT INTO visits (run_id, number, organization_id, tenant_id, step_id, status, attempts, items, lap, keep, cleanup,
                    output, error, branch, reason, usage, cause, failed_items, stored_items, started_at, finished_at)
SELECT unnest(@run_ids::uuid[]), unnest(@numbers::integer[]), unnest(@organization_ids::bigint[]),
       unnest(@tenant_ids::bigint[]), unnest(@step_ids::text[]), unnest(@statuses::text[]),
       unnest(@attempts::integer[]), unnest(@items::integer[]), unnest(@laps::integer[]), unnest(@keep::boolean[]),
       unnest(@cleanup::boolean[]), unnest(@outputs::text[]), unnest(@errors::text[]), unnest(@branches::text[]),
       unnest(@reasons::text[]), unnest(@usages::text[]), unnest(@causes::text[]), unnest(@failed_items::integer[]),
       unnest(@stored_items::text[]), unnest(@started_at::timestamptz[]), @now::timestamptz;

-- name: LatestVisits :many
-- Leaves out a large output, which the caller fetches once and caches.
SELECT v.step_id, v.number, v.status, v.error, v.failed_items, v.stored_items,
       octet_length(v.output)::integer AS bytes,
       (CASE WHEN octet_length(v.output) <= @small::integer THEN v.output ELSE '' END)::text AS output
FROM unnest(@step_ids::text[]) AS wanted (step_id)
JOIN LATERAL (
    SELECT l.step_id, l.number, l.status, l.output, l.error, l.failed_items, l.stored_items FROM visits l
    WHERE l.tenant_id = @tenant_id AND l.run_id = @run_id AND l.step_id = wanted.step_id
    ORDER BY l.lap DESC, l.number DESC LIMIT 1
) v ON true;

-- name: ListVisits :many
-- Only a step's latest visit comes with its output or, if that is larger than most, with its size.
SELECT number, step_id, status, attempts, items, failed_items, error, branch, cause, reason, usage, started_at,
       finished_at, (stored_items <> '')::boolean AS oversized,
       (CASE WHEN @with_data::boolean AND number = max(number) OVER (PARTITION BY step_id)
                  AND octet_length(output) <= @most::integer
             THEN output ELSE '' END)::text AS output,
       (CASE WHEN @with_data::boolean AND number = max(number) OVER (PARTITION BY step_id)
                  AND octet_length(output) > @most::integer
             THEN octet_length(output) ELSE 0 END)::integer AS unread_bytes
FROM visits
WHERE tenant_id = @tenant_id AND run_id = @run_id AND number BETWEEN @first::integer AND @last::integer
  AND number <> ALL(@open::integer[])
ORDER BY number;

-- name: VisitOutput :one
SELECT output FROM visits WHERE tenant_id = @tenant_id AND run_id = @run_id AND number = @number;

-- name: VisitOutcome :one
SELECT output, stored_items, items, failed_items, branch, error
FROM visits
WHERE tenant_id = @tenant_id AND run_id = @run_id AND number = @number;

-- name: SmallVisitOutputs :many
SELECT number, output FROM visits
WHERE tenant_id = @tenant_id AND run_id = @run_id AND number = ANY(@numbers::integer[])
  AND octet_length(output) <= @most::integer;

-- name: VisitInLap :one
SELECT number, keep, cleanup, error, cause FROM visits
WHERE tenant_id = @tenant_id AND run_id = @run_id AND step_id = @step_id AND lap = @lap AND status <> 'skipped';

-- name: CompletedExchanges :many
-- Lists the input and the output of each successful attempt at the given steps, in the order in which they ended.
SELECT a.input, coalesce(p.output, v.output, '')::text AS output
FROM attempts a
LEFT JOIN visits v ON v.run_id = a.run_id AND v.number = a.visit
LEFT JOIN parts p ON p.run_id = a.run_id AND p.visit = a.visit AND p.item = a.item AND p.round = a.round
WHERE a.tenant_id = @tenant_id AND a.run_id = ANY(@run_ids::uuid[]) AND a.stage = 'work' AND a.error = ''
  AND (v.step_id = ANY(@step_ids::text[]) OR a.run_id = @run_id AND a.visit = @visit)
ORDER BY a.finished_at, a.visit, a.number;

-- name: VisitEndings :many
-- Lists each way in which each step has ended, with the most recent last.
SELECT step_id, status, branch, cause, count(*)::integer AS visits, max(number)::integer AS latest FROM visits
WHERE tenant_id = @tenant_id AND run_id = @run_id
GROUP BY step_id, status, branch, cause ORDER BY latest;

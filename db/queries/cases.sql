-- name: ListCalls :many
-- Lists the last attempt at each item and round of a run, or of one visit. A mocked foreach has one attempt, of
-- the stage 'plan', for all of its items.
SELECT DISTINCT ON (visit, item, round) visit, item, round, stage, child_id,
       CASE WHEN @with_inputs::boolean THEN input ELSE '' END::text AS input
FROM attempts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND (@visit::integer = 0 OR visit = @visit)
  AND (stage = 'work' OR stage = 'plan' AND input <> '')
ORDER BY visit, item, round, number DESC;

-- name: PartOutcomes :many
SELECT item, round, status, output, error FROM parts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit
ORDER BY item, round;

-- name: PartBytes :one
SELECT coalesce(sum(octet_length(output)), 0)::bigint
FROM parts
WHERE tenant_id = @tenant_id AND run_id = @run_id AND visit = @visit;

-- name: DeleteOldCaseCopies :exec
-- Deletes old specs that Catalog.StoreCases has stored. Only a case that is still running needs one.
DELETE FROM versions
WHERE tenant_id = @tenant_id AND resource_id IS NULL AND kind = 'Evaluation' AND created_at < now() - interval '7 days';

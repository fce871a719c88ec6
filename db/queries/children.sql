-- name: HasOpenChildren :one
SELECT EXISTS (
    SELECT FROM runs WHERE tenant_id = @tenant_id AND root_id = @root_id AND root_id <> id AND finished_at IS NULL
);

-- name: ChildResults :many
SELECT r.id,
       coalesce(r.result, (SELECT o.output FROM visits o WHERE o.run_id = r.id AND o.number = r.result_visit), '')::text AS result
FROM runs r
WHERE r.tenant_id = @tenant_id AND r.id = ANY(@ids::uuid[]);

-- name: ChildOutputs :many
-- Lists the output of each step's latest visit, in the order of the visits.
SELECT run_id, step_id, output FROM (
    SELECT DISTINCT ON (v.run_id, v.step_id) v.run_id, v.step_id, v.number, v.output FROM visits v
    WHERE v.tenant_id = @tenant_id AND v.run_id = ANY(@ids::uuid[])
    ORDER BY v.run_id, v.step_id, v.number DESC
) latest
ORDER BY run_id, number;

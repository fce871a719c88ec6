-- name: InsertResult :exec
WITH result AS (
    INSERT INTO results (id, tenant_id, evaluation_id, evaluation_version_id, version_id, needed, started_by)
    VALUES (@id, @tenant_id, @evaluation_id, @evaluation_version_id, @version_id, @needed, @started_by)
)
INSERT INTO verdicts (result_id, number, name, run_id, passed, remarks)
SELECT @id, number - 1, name, CASE WHEN refusal = '' THEN run_id END, CASE WHEN refusal <> '' THEN false END,
       array_remove(ARRAY[refusal], '')
FROM (SELECT generate_series(1, cardinality(@names::text[])) AS number, unnest(@names::text[]) AS name,
             unnest(@run_ids::uuid[]) AS run_id, unnest(@refusals::text[]) AS refusal) given;

-- name: SetVerdict :exec
UPDATE verdicts
SET passed = @passed::boolean, remarks = @remarks, seconds = @seconds
WHERE result_id = @result_id AND number = @number AND passed IS NULL;

-- name: GetResult :one
SELECT * FROM result_summaries WHERE tenant_id = @tenant_id AND id = @id;

-- name: ListResults :many
SELECT *
FROM result_summaries
WHERE tenant_id = @tenant_id AND evaluation_id = @evaluation_id AND id < @before
ORDER BY id DESC LIMIT @count::integer;

-- name: LatestResult :one
SELECT * FROM result_summaries
WHERE tenant_id = @tenant_id AND evaluation_id = @evaluation_id AND evaluation_hash = @evaluation_hash
  AND workflow_id = @workflow_id::uuid AND hash = @hash
ORDER BY id DESC LIMIT 1;

-- name: ListVerdicts :many
SELECT v.result_id, v.number, v.name, kept.id AS run_id, v.passed, v.remarks, v.seconds
FROM verdicts v JOIN results r ON r.id = v.result_id LEFT JOIN runs kept ON kept.id = v.run_id
WHERE r.tenant_id = @tenant_id AND r.id = ANY(@ids::uuid[]) ORDER BY v.number;

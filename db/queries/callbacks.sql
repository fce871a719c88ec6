-- name: LatestOfOrigin :one
-- Finds the latest run among a first run and its retries.
SELECT r.id, r.organization_id, r.tenant_id, r.status, root.status AS root_status
FROM runs r JOIN runs root ON root.id = r.root_id
WHERE r.id = ANY (array_append(ARRAY(SELECT retry.id FROM runs retry WHERE retry.origin_id = @origin_id::uuid),
                               @origin_id::uuid))
ORDER BY r.started_at DESC LIMIT 1;

-- name: InsertCallback :execrows
INSERT INTO callbacks (run_id, step_id, body) VALUES (@run_id, @step_id, @body) ON CONFLICT DO NOTHING;

-- name: GetCallback :one
SELECT body FROM callbacks WHERE run_id = @run_id AND step_id = @step_id;

-- name: InsertRunSecret :exec
-- If most is not 0, nothing is added to a run that has that many secrets already.
INSERT INTO run_secrets (run_id, fingerprint, sealed)
SELECT coalesce(r.origin_id, r.id), @fingerprint, @sealed FROM runs r
WHERE r.tenant_id = @tenant_id AND r.id = @root_id
  AND (@most::integer = 0
    OR (SELECT count(*) FROM run_secrets s WHERE s.run_id = coalesce(r.origin_id, r.id)) < @most::integer)
ON CONFLICT DO NOTHING;

-- name: ListRunSecrets :many
SELECT s.sealed
FROM runs r
JOIN runs root ON root.id = r.root_id
JOIN run_secrets s ON s.run_id = coalesce(root.origin_id, root.id)
WHERE r.id = ANY(@run_ids::uuid[]) AND root.tenant_id = @tenant_id;

-- name: DeleteRunSecrets :exec
DELETE FROM run_secrets WHERE run_id = ANY(@run_ids::uuid[]);

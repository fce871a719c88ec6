-- name: SaveTemplate :one
INSERT INTO templates (id, tenant_id, name, document, saved_by) VALUES (@id, @tenant_id, @name, @document, @saved_by)
ON CONFLICT (tenant_id, name) DO UPDATE SET document = excluded.document, saved_by = excluded.saved_by
RETURNING id;

-- name: ListTemplates :many
SELECT id, document, saved_by
FROM templates
WHERE tenant_id = @tenant_id AND (sqlc.narg(id)::uuid IS NULL OR id = sqlc.narg(id))
ORDER BY name;

-- name: DeleteTemplate :exec
DELETE FROM templates WHERE tenant_id = @tenant_id AND id = @id;
